library_sources += files(
  'client.c',
  'proxy.c',
  'ssh.c',
  'target.c',
)
