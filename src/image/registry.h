/*
 * Asking a registry which platforms an image has, where the engine cannot tell.
 *
 * Given a digest, it checks what it is sent against that. So such an answer holds for ever, and
 * no registry, mirror or proxy can make it wrong.
 */
#pragma once

#include "base/cancel.h"
#include "base/json.h"
#include "image/reference.h"

#define REGISTRY_CERTIFICATES "/etc/docker/certs.d"

typedef struct {
    const char *auth;         /* as credentials_find() gives it; may be NULL */
    bool insecure;            /* TLS need not be verified, or be there at all */
    const char *certificates; /* a directory like /etc/docker/certs.d; may be NULL */
    int64_t timeout;          /* of each request, in nanoseconds */
    const Cancel *cancel;
} RegistryAccess;

/* ["linux/amd64", ...], without "unknown" entries. Without a digest, the tag is used. */
json_t *registry_platforms(const Image *image, const RegistryAccess *access, GError **error);

/*
 * The same, and sets `descriptor` to the {"mediaType", "digest", "size"} of the image's manifest.
 * It does so once that has been read, even if the platforms then cannot be.
 */
json_t *registry_resolve(const Image *image, const RegistryAccess *access, json_t **descriptor,
                         GError **error);

/* Whether an engine whose /info has this RegistryConfig would call the registry insecure. */
bool registry_is_insecure(const json_t *config, const char *registry);

/* A cache of platforms by digest. NULL for a miss; what cannot be written is not kept. */
json_t *registry_cache_find(const char *directory, const char *digest);
void registry_cache_store(const char *directory, const char *digest, const json_t *platforms);
