library_sources += files(
  'client.c',
  'config_filter.c',
  'context.c',
  'errors.c',
  'frames.c',
  'headers.c',
  'image_lookup.c',
  'log_sorter.c',
  'logs.c',
  'pull.c',
  'session.c',
  'task_output.c',
)
