library_sources += files(
  'certificates.c',
  'challenge.c',
  'credentials.c',
  'docker_settings.c',
  'platform.c',
  'index.c',
  'reference.c',
  'registry.c',
  'registry_cache.c',
  'registry_session.c',
  'scalars.c',
)
