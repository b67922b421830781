/* Having an engine pull an image. */
#pragma once

#include "docker/client.h"

typedef struct {
    const char *reference;
    const char *platform;      /* NULL for the engine's own */
    const char *registry_auth; /* may be NULL */
    int64_t timeout;           /* nanoseconds for all of it; 0 for no limit */
    const Cancel *stop;        /* ends it alone; may be NULL */
} Pull;

/* The engine must have no keeper of its own meanwhile. */
bool engine_pull(Engine *engine, const Pull *pull, GError **error);
