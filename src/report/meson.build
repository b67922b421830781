library_sources += files(
  'json.c',
  'report.c',
  'text.c',
)
