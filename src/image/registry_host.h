/* What a registry's name, and an engine's RegistryConfig from /info, say about reaching it. */
#pragma once

#include "base/json.h"

/* Where a name means the same registry. */
typedef enum {
    HOST_LOOPBACK, /* on one machine: localhost:5000 */
    HOST_PRIVATE,  /* on one network: registry:5000, registry.internal, 10.0.0.5 */
    HOST_PUBLIC,   /* everywhere */
} HostScope;

HostScope registry_host_scope(const char *registry);

/* Whether the engine would call the registry insecure. It may have to resolve the name. */
bool registry_is_insecure(const json_t *config, const char *registry);

/* Whether the engine may ask another host first. It may, if it has not told its settings. */
bool registry_may_have_mirror(const json_t *config, const char *registry);
