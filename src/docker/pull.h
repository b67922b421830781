/* Makes an engine pull an image. */
#pragma once

#include "docker/client.h"

typedef struct {
    const char *reference;
    const char *platform;      /* NULL for the engine's own */
    const char *registry_auth; /* may be NULL */
    int64_t timeout;           /* nanoseconds for all of it; 0 for no limit */
    const Cancel *stop;        /* cancels only this pull; may be NULL */
} Pull;

/* This sets the engine's HttpTick, and removes it afterwards. So the engine must have none. */
bool engine_pull(Engine *engine, const Pull *pull, GError **error);
