library_sources += files(
  'address.c',
  'config_filter.c',
  'credentials.c',
  'engine.c',
  'faults.c',
  'headers.c',
  'log_sorter.c',
  'logs.c',
  'pull.c',
  'read.c',
  'settings.c',
)
