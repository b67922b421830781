library_sources += files(
  'atomic.c',
  'bytes.c',
  'decrypt.c',
  'diagnostics.c',
  'error.c',
  'file.c',
  'fingerprint.c',
  'json.c',
  'origins.c',
  'process.c',
  'units.c',
  'words.c',
)
