library_sources += files(
  'load.c',
  'project.c',
  'schema.c',
  'sharing.c',
)
