library_sources += files(
  'apply.c',
  'steps.c',
  'watch.c',
)
