/*
 * Runs one task from its assignment to its end, on its own thread.
 *
 * Before each step it inspects the container, whose name comes from the task's ID. So recovery
 * after a crash needs no special code: a worker continues from the state that it finds.
 */
#pragma once

#include "serve/agent/assignment.h"
#include "serve/agent/runtime.h"
#include "serve/loop/loop.h"

typedef struct Worker Worker;

/* A change of a task's state. */
typedef struct {
    const char *state; /* a string constant */
    json_t *report;    /* as manager_report_task() takes it; may be NULL */
} TaskUpdate;

void worker_update_free(TaskUpdate *update);

/* Both are called on the loop's thread, and never from within worker_start(). */
typedef struct {
    void (*on_report)(TaskUpdate *update, void *data); /* takes over `update` */
    void (*on_end)(void *data);                        /* the Worker is gone after this */
    void *data;
} WorkerObserver;

/* Takes over `assignment`. Until worker_allow_start(), it only gets the image. */
Worker *worker_start(Loop *loop, Runtime *runtime, Assignment *assignment,
                     const WorkerObserver *observer);

void worker_allow_start(Worker *worker);
void worker_stop(Worker *worker);

/* Makes the worker inspect its container now. */
void worker_wake(Worker *worker);
