library_sources += files(
  'cache.c',
  'registry.c',
  'session.c',
)
