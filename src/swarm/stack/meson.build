library_sources += files(
  'deploy.c',
  'desired_source.c',
  'export.c',
  'images.c',
  'lock.c',
  'read.c',
  'rehearse.c',
  'saved_plan.c',
  'secrets.c',
  'stack.c',
  'status.c',
)
