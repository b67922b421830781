library_sources += files(
  'assignments.c',
  'decrypt.c',
  'deferred.c',
  'envfile.c',
  'interpolate.c',
  'merge_tags.c',
  'origins.c',
  'scalars.c',
  'schema.c',
  'yaml_emit.c',
  'yaml_scalar.c',
  'yaml_tree.c',
)
