library_sources += files(
  'address.c',
  'credentials.c',
  'engine.c',
  'faults.c',
  'logs.c',
  'pull.c',
  'read.c',
  'settings.c',
)
