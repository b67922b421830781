library_sources += files(
  'apply.c',
  'put_back.c',
  'steps.c',
  'watch.c',
)
