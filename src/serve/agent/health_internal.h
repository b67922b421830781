/*
 * Health checks, by Docker's rules. A task counts as running only once it has passed one.
 *
 * berth runs the checks itself, because Podman runs none without systemd.
 */
#pragma once

#include "serve/agent/task_run_internal.h"

typedef enum { HEALTH_STARTING, HEALTH_HEALTHY, HEALTH_UNHEALTHY } HealthState;

typedef struct {
    json_t *command; /* NULL if there is no check */
    int64_t interval, timeout, start_interval, retries;
    int64_t start_period_end, due; /* by clock_now() */
    int64_t failures;              /* in a row */
    HealthState state;
} Health;

/* `was_healthy` is true if the task was healthy before the server restarted. */
Health health_new(const TaskRun *run, const json_t *image, bool was_healthy);
void health_check(const TaskRun *run, Health *health);
