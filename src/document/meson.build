library_sources += files(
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
