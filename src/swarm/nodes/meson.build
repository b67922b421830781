library_sources += files(
  'reach.c',
  'routes.c',
)
