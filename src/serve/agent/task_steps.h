/* The steps of a worker, each of which may wait for the runtime. Private to the files named. */
#pragma once

#include "serve/agent/runtime.h"
#include "swarm/spec/service.h"

typedef struct {
    Runtime *runtime;
    Engine *engine;
    const json_t *order;
    const json_t *spec; /* the service's, as the task has it */
    const char *name;   /* the container's */
    Cancel stop;
} Work;

/*
 * task_steps.c: a write whose reply takes long, and is not kept. It is given up at `deadline`, and
 * when the task is to stop.
 */
bool work_stream(const Work *work, EngineRequest request, int64_t deadline, GError **error);

/* image.c: pulls the task's image if need be, and checks that it is for this machine's CPU. */
json_t *work_get_image(const Work *work, GError **error);

/* image.c: what the runtime has under a name or an ID. */
json_t *work_inspect_image(const Work *work, const char *reference, GError **error);

/* container.c: makes the container, and all that it needs. */
bool work_create(const Work *work, const json_t *image, GError **error);

/* container.c: the labels by which the task's containers are found. */
json_t *work_labels(const Work *work);

/* networks.c: adds the task's networks and ports to a container's `body`. */
bool work_add_networks(const Work *work, json_t *body, GError **error);

/* networks.c: a container is made on one network. This puts it on the others. */
bool work_join_networks(const Work *work, const json_t *container, GError **error);

/* networks.c: adds a running container's addresses and ports to a report. */
void work_report_addresses(const Work *work, const json_t *container, json_t *report);

/* mounts.c: adds `mounts` to a container's `body`. */
bool work_add_mounts(const Work *work, const json_t *mounts, json_t *body, GError **error);

/* configs_secrets.c: writes the task's secrets and configs, and adds their mounts to `body`. */
bool work_add_files(const Work *work, const json_t *image, json_t *body, GError **error);
void work_remove_files(const Work *work);

/* health.c. The checks are run from here, since Podman runs none without systemd. */
typedef enum { HEALTH_STARTING, HEALTH_GOOD, HEALTH_BAD } HealthState;

typedef struct {
    json_t *command; /* NULL if there is no check */
    int64_t interval, timeout, start_interval, retries;
    int64_t grace_until, due; /* by clock_now() */
    int64_t failures;         /* in a row */
    HealthState state;
} Health;

/* `proven` says that it was healthy before the server restarted. */
Health health_plan(const Work *work, const json_t *image, bool proven);
void health_check(const Work *work, Health *health);
