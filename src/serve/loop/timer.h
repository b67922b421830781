/* A call that the event loop makes after a delay. */
#pragma once

#include "serve/loop/loop.h"

typedef struct Timer Timer;

Timer *timer_new(Loop *loop, LoopCall *call, void *data);
void timer_free(Timer *timer);

/* Fires once, and replaces any earlier setting. The callback may free the timer. */
void timer_set(Timer *timer, int64_t nanoseconds);
