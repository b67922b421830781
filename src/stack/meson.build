library_sources += files(
  'lock.c',
  'platforms.c',
  'rehearse.c',
  'saved.c',
  'secrets.c',
  'stack.c',
  'status.c',
)
