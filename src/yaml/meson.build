library_sources += files(
  'emit.c',
  'scalar.c',
  'tree.c',
)
