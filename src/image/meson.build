library_sources += files(
  'certificates.c',
  'challenge.c',
  'credentials.c',
  'docker_config.c',
  'platform.c',
  'platform_cache.c',
  'reference.c',
  'registry.c',
  'registry_auth.c',
)
