library_sources += files(
  'diff.c',
  'json.c',
  'markdown.c',
  'report.c',
  'text.c',
)
