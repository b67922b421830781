/* Follows the runtime's events, across its restarts: for clients, and so that workers need not
 * poll. */
#pragma once

#include "serve/agent/runtime.h"
#include "serve/events/log.h"
#include "serve/loop/loop.h"

typedef struct RuntimeEvents RuntimeEvents;

/* Runs on the loop's thread. An event may be missed. */
typedef void ContainerObserver(const json_t *event, void *data);

/* Adds them all to `log`, and passes those of containers to `observer`. */
RuntimeEvents *runtime_events_follow(Loop *loop, const Runtime *runtime, EventLog *log,
                                     ContainerObserver *observer, void *data);

/* Call this only after the loop has ended. */
void runtime_events_free(RuntimeEvents *events);
