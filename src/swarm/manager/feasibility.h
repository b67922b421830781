/*
 * Whether the tasks of services can be placed, once a manager with instant agents has tried.
 *
 * That try is one of many that a real scheduler might make: it breaks ties by chance, and takes
 * services as they come. So a failure counts as certain only if no placement exists at all, and a
 * success counts as safe only if other orders succeed too.
 */
#pragma once

#include "swarm/manager/manager.h"

typedef enum {
    FEASIBILITY_PLACED,
    FEASIBILITY_TIGHT,                /* a placement may exist, but the scheduler may miss it */
    FEASIBILITY_NEEDS_INACTIVE_NODES, /* it needs nodes that are drained or paused */
    FEASIBILITY_NO_SURGE,   /* it fits, but not next to the tasks that it must start before */
    FEASIBILITY_CROWDED,    /* it fits, but not together with its rivals */
    FEASIBILITY_IMPOSSIBLE, /* it does not fit */
} FeasibilityKind;

typedef struct {
    const json_t *service;
    FeasibilityKind verdict;
    int64_t wanted, placeable; /* tasks */
    json_t *obstacles;         /* by reason, the host names of the nodes that refuse for it */
    const char *path;          /* of what the nodes that came closest fall short of, in the spec */
    json_t *competitors;       /* the names of the other services that want the same room */
    json_t *candidates;        /* if it has mounts: as keys, the active nodes of the right sort */
} Feasibility;

/* An Feasibility for each of the services, given by ID. Tasks that were loaded do not move. */
GPtrArray *manager_feasibilities(Manager *manager, const json_t *service_ids);

/* As Feasibility.obstacles, for one more task of a service. */
json_t *manager_obstacles(Manager *manager, const json_t *service);
