/* Watches the runtime's events for container exits, so that workers need not poll. */
#pragma once

#include "serve/agent/runtime.h"
#include "serve/loop/loop.h"

typedef struct ExitEvents ExitEvents;

/* `on_exit` runs on the loop's thread. Events may be lost, or be for other containers. */
ExitEvents *exit_events_watch(Loop *loop, const Runtime *runtime,
                              void (*on_exit)(const char *task_id, void *data), void *data);

/* Call this only after the loop has ended. */
void exit_events_free(ExitEvents *exit_events);
