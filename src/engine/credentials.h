/* The user's registry credentials, from Docker's config.json and its credential helpers. */
#pragma once

#include "engine/settings.h"

/*
 * Sets `auth` to the value of an X-Registry-Auth header for `registry`, or to NULL if the user has
 * no credentials for it. Fails if a helper is missing or broken.
 */
bool credentials_find(const DockerSettings *settings, const char *registry, char **auth,
                      GError **error);

/* The two halves of that. Credentials are like an entry of "auths", and empty if there are none. */
json_t *credentials_look_up(const DockerSettings *settings, const char *registry, GError **error);
char *credentials_encode(const json_t *credentials, const char *registry);

/* The registry that a host or a URL stands for. */
char *credentials_registry(const char *key);
