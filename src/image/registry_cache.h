/* Platforms by digest, in a small file each. Nothing can go stale, and any may be removed. */
#pragma once

#include "image/docker_settings.h"

/* NULL if there is no place for it. `settings` may be NULL. */
char *registry_cache_directory(const DockerSettings *settings);

/* NULL for a miss; what cannot be written is not kept. `directory` may be NULL. */
json_t *registry_cache_find(const char *directory, const char *digest);
void registry_cache_store(const char *directory, const char *digest, const json_t *platforms);
