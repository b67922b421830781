/* The users of one client: its owner, and the coroutines of http_spawn(). */
#pragma once

#include "base/coroutine.h"
#include "http/client.h"

typedef struct {
    Coroutine *coroutine; /* NULL for the owner */
    unsigned pending;     /* its requests that have not ended */
    HttpTick *tick;
    void *tick_data;

    /* From the last callers_tick(). */
    TickResult state;
    const char *reason;
} Caller;

typedef struct {
    Caller owner;
    GQueue spawned;  /* of Caller */
    Caller *current; /* whose code, tick or callback is running */
} Callers;

void callers_spawn(Callers *callers, void (*work)(void *data), void *data);

/* With `cancelled`, every caller's state is TICK_STOP. Returns whether any has that state. */
bool callers_tick(Callers *callers, bool cancelled);

/* Runs the coroutines until each has returned, or waits for a request. */
void callers_resume(Callers *callers);
