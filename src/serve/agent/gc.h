/*
 * Removes this swarm's containers and networks that no task or network stands for any more.
 *
 * It lists first and judges after, so nothing that is made meanwhile can be taken for a leftover.
 * Until then, an ended task's container stays for its logs. Volumes with a name are never removed.
 */
#pragma once

#include "serve/agent/runtime.h"
#include "serve/loop/loop.h"

typedef struct Sweeper Sweeper;

/* `is_kept` is asked on the loop's thread, with the ID of a task or a network. */
Sweeper *sweeper_new(Loop *loop, const Runtime *runtime,
                     bool (*is_kept)(const char *id, void *data), void *data);
void sweeper_free(Sweeper *sweeper);

/* Requests that come close together share a sweep. */
void sweeper_request(Sweeper *sweeper);
