library_sources += files(
  'diff.c',
  'glob.c',
  'manifest.c',
  'nofollow.c',
  'read.c',
  'write.c',
)
