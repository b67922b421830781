library_sources += files(
  'export.c',
  'export_service.c',
  'objects.c',
  'references.c',
  'service.c',
)
