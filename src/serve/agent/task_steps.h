/* The steps of a worker. Each may block on the runtime. Only for this folder. */
#pragma once

#include "serve/agent/assignment.h"
#include "serve/agent/runtime.h"
#include "swarm/spec/service.h"

typedef struct {
    Runtime *runtime;
    Engine *engine;
    const Assignment *assignment;
    const json_t *spec; /* the service's, as the task has it */
    const char *name;   /* the container's */
    Cancel stop;
} TaskRun;

/*
 * task_steps.c: a POST whose reply is a stream, which is discarded. It is cancelled at `deadline`,
 * and when the task is told to stop.
 */
bool task_run_stream(const TaskRun *run, EngineRequest request, int64_t deadline, GError **error);

/* image.c: pulls the task's image if need be, and checks that it is for this machine's CPU. */
json_t *task_run_get_image(const TaskRun *run, GError **error);

/* image.c: inspects a local image by name or ID. */
json_t *task_run_inspect_image(const TaskRun *run, const char *reference, GError **error);

/* container.c: makes the container, and all that it needs. */
bool task_run_create(const TaskRun *run, const json_t *image, GError **error);

/* container.c: the labels by which the task's containers are found. */
json_t *task_run_labels(const TaskRun *run);

/* networks.c: adds the task's networks and ports to a container's `body`. */
bool task_run_add_networks(const TaskRun *run, json_t *body, GError **error);

/* networks.c: a container is made on one network. This puts it on the others. */
bool task_run_join_networks(const TaskRun *run, const json_t *container, GError **error);

/* networks.c: adds a running container's addresses and ports to a report. */
void task_run_report_addresses(const TaskRun *run, const json_t *container, json_t *report);

/* mounts.c: adds `mounts` to a container's `body`. */
bool task_run_add_mounts(const TaskRun *run, const json_t *mounts, json_t *body, GError **error);

/* configs_secrets.c: writes the task's secrets and configs, and adds their mounts to `body`. */
bool task_run_add_files(const TaskRun *run, const json_t *image, json_t *body, GError **error);
void task_run_remove_files(const TaskRun *run);

/* health.c. The checks are run from here, since Podman runs none without systemd. */
typedef enum { HEALTH_STARTING, HEALTH_HEALTHY, HEALTH_UNHEALTHY } HealthState;

typedef struct {
    json_t *command; /* NULL if there is no check */
    int64_t interval, timeout, start_interval, retries;
    int64_t grace_until, due; /* by clock_now() */
    int64_t failures;         /* in a row */
    HealthState state;
} Health;

/* `was_healthy` is true if the task was healthy before the server restarted. */
Health health_new(const TaskRun *run, const json_t *image, bool was_healthy);
void health_check(const TaskRun *run, Health *health);
