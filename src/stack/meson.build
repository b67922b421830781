library_sources += files(
  'lock.c',
  'saved.c',
  'secrets.c',
  'stack.c',
  'status.c',
)
