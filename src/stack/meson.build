library_sources += files(
  'export.c',
  'goals.c',
  'images.c',
  'lock.c',
  'platforms.c',
  'reading.c',
  'rehearse.c',
  'saved.c',
  'secrets.c',
  'stack.c',
  'status.c',
)
