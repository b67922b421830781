/* Carrying out a plan: run its steps, watch the rollout, and clean up if that went well. */
#pragma once

#include "docker/client.h"
#include "swarm/plan/plan.h"
#include "swarm/plan/rollout/rollout.h"

/* Any of these may be NULL. */
typedef struct {
    void (*step_done)(const Step *step, void *data);

    /* Once, when a step turns out to need a wait, such as for "the old tasks to stop". */
    void (*waiting_for)(const char *what, void *data);

    /* After each poll. `watch_left` is what remains of the stability watch, or 0. */
    void (*observed)(const char *stack, const GPtrArray *rollouts, int64_t watch_left, void *data);

    void *data;
} Observer;

typedef struct {
    bool detach;     /* do not wait for the rollout */
    int64_t timeout; /* nanoseconds for all of it; 0 for no limit */

    /* X-Registry-Auth values to store with the services that are written, by registry. */
    const json_t *registry_auth;

    /* The IDs of what was created, by kind and name. Shared by plans that were made jointly. */
    json_t *created;

    Observer observer;
} ApplyOptions;

/* Whatever goes wrong is an error in `failures`. The plan must have none itself. */
bool apply_plan(Engine *engine, const Plan *plan, const ApplyOptions *options,
                Diagnostics *failures);
