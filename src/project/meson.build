library_sources += files(
  'create.c',
  'load.c',
  'project.c',
  'schema.c',
  'sharing.c',
  'survey.c',
)
