library_sources += files(
  'convert.c',
  'cronjob.c',
  'export.c',
  'export_service.c',
  'objects.c',
  'references.c',
  'service.c',
  'stored_job.c',
  'target.c',
  'unread.c',
  'unsupported.c',
)
