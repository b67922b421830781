/*
 * A one-off task: a command that runs once with a service's settings, through a manager alone.
 *
 * It is a service of its own, with one replica that is never restarted. That service has the label
 * LABEL_TASK_OF and not the stack's, so no plan takes it for drift.
 */
#pragma once

#include "base/diagnostics.h"
#include "docker/task_output.h"
#include "swarm/stack/runs.h"

typedef struct {
    const json_t *command; /* in place of the service's, after its entrypoint; empty keeps that */
    const char *registry_auth; /* may be NULL */
    const char *author;
    int64_t timeout; /* 0 for none */

    OutputSink *on_output;

    /*
     * If set, the task gets a terminal, and this takes the place of `on_output`. It is called once
     * there is a container, and returns when that has ended.
     */
    bool (*attach)(const json_t *task, void *data, GError **error);
    void *data;

    const RunStart *kept; /* if set, it is a run of a stored job, and stays when it has ended */
} OneOff;

/* one_off_spec.c */
json_t *one_off_spec(const json_t *service, const OneOff *one_off);

/*
 * Runs it and removes or closes it, also after a failure or a cancellation. `status` is set if the
 * command has run to its end, whatever else fails. `snapshot` has the nodes.
 */
bool one_off_run(Engine *engine, const Snapshot *snapshot, const json_t *service,
                 const OneOff *one_off, int *status, Diagnostics *problems);

/* How long after its end a one-off task is surely no longer watched. */
#define ONE_OFF_ABANDONED MINUTE

/* one_off_clear.c: removes those that were abandoned, of any stack. Failures are ignored. */
void one_off_clear(Engine *engine);
