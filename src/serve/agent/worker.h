/*
 * Takes one task from its order to its end, on a thread of its own.
 *
 * Before each step it looks at the container, whose name comes from the task's ID. So a worker that
 * starts after a crash is like any other: it finds what is there, and goes on from that.
 */
#pragma once

#include "serve/agent/runtime.h"
#include "serve/loop/loop.h"

typedef struct Worker Worker;

/* Both are called on the loop's thread, and never from within worker_start(). */
typedef struct {
    void (*on_report)(json_t *said, void *data); /* {"State", "Report"} */
    void (*on_end)(void *data);                  /* the Worker is gone after this */
    void *data;
} WorkerObserver;

/* Takes over `order`. Until it is allowed to start, it only gets the image. */
Worker *worker_start(Loop *loop, Runtime *runtime, json_t *order, const WorkerObserver *observer);

void worker_allow_start(Worker *worker);
void worker_stop(Worker *worker);

/* Has it look at its container now. */
void worker_wake(Worker *worker);
