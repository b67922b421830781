library_sources += files(
  'client.c',
  'ssh.c',
)
