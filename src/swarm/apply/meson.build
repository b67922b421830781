library_sources += files(
  'apply.c',
  'image_finder.c',
  'put_back.c',
  'read_cluster.c',
  'steps.c',
  'watch.c',
)
