library_sources += files(
  'secrets.c',
  'stack.c',
)
