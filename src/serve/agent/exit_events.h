/* Hears from the runtime when a container exits, so that no worker has to keep asking. */
#pragma once

#include "serve/agent/runtime.h"
#include "serve/loop/loop.h"

typedef struct Exits Exits;

/* `on_exit` is called on the loop's thread. It is a hint: it may be missed, or be of a stranger. */
Exits *exits_watch(Loop *loop, const Runtime *runtime,
                   void (*on_exit)(const char *task_id, void *data), void *data);

/* After the loop has ended. */
void exits_free(Exits *exits);
