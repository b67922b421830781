library_sources += files(
  'address.c',
  'credentials.c',
  'engine.c',
  'read.c',
  'settings.c',
)
