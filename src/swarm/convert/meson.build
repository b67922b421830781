library_sources += files(
  'convert.c',
  'export.c',
  'export_service.c',
  'objects.c',
  'references.c',
  'service.c',
  'target.c',
  'unread.c',
  'unsupported.c',
)
