/*
 * Removes this swarm's containers and networks whose task or network record is gone.
 *
 * It lists first and checks the state afterwards, so an object created in between is never removed.
 * An ended task's container stays as long as the task, for its logs. Named volumes are never
 * removed.
 */
#pragma once

#include "serve/agent/runtime.h"
#include "serve/loop/loop.h"

typedef struct GarbageCollector GarbageCollector;

/* `is_in_use` runs on the loop's thread, with the ID of a task or a network. */
GarbageCollector *gc_new(Loop *loop, const Runtime *runtime,
                         bool (*is_in_use)(const char *id, void *data), void *data);
void gc_free(GarbageCollector *gc);

/* Requests that come close together share one collection. */
void gc_request(GarbageCollector *gc);
