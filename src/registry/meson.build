library_sources += files(
  'cache.c',
  'certificates.c',
  'challenge.c',
  'registry.c',
  'session.c',
)
