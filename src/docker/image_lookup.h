/* Finds an image's platforms, for when the engine gave a digest but no platforms. */
#pragma once

#include "docker/client.h"

typedef struct {
    Engine *engine;
    const DockerSettings *settings;
    const json_t *auths;     /* the user's credentials by scope, from credentials_find() */
    json_t *registry_config; /* an empty object at first; the engine's answer is kept in it */
} PlatformLookup;

/* An array such as ["linux/amd64"], from the cache or else from the registry. */
json_t *image_find_platforms(const PlatformLookup *lookup, const char *reference,
                             const char *digest, GError **error);
