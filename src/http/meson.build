library_sources += files(
  'callers.c',
  'client.c',
  'proxy.c',
  'ssh.c',
  'target.c',
  'tunnel.c',
  'upload.c',
  'upgrade.c',
)
