library_sources += files(
  'client.c',
  'config.c',
  'identity.c',
  'list.c',
  'log.c',
  'watch.c',
)
