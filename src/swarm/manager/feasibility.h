/*
 * Whether the tasks of services can be placed, once a manager with instant agents has tried.
 *
 * That attempt is one of many that a real scheduler might make: it breaks ties by chance, and takes
 * services as they come. So a failure counts as certain only if no placement exists at all, and a
 * success counts as safe only if other orders succeed too.
 */
#pragma once

#include "swarm/manager/manager.h"

typedef enum {
    FEASIBILITY_PLACED,
    FEASIBILITY_UNCERTAIN,            /* a placement may exist, but the scheduler may miss it */
    FEASIBILITY_NEEDS_INACTIVE_NODES, /* it needs nodes that are drained or paused */
    FEASIBILITY_NO_SURGE,             /* start-first: no room beside the old tasks */
    FEASIBILITY_CONFLICT,             /* it fits, but not together with its competitors */
    FEASIBILITY_IMPOSSIBLE,           /* it does not fit */
} FeasibilityKind;

typedef struct {
    const json_t *service;
    FeasibilityKind verdict;
    int64_t wanted, placeable; /* tasks */
    json_t *rejections;        /* by reason, the host names of the nodes that refuse for it */
    const char *path;          /* in the spec, of the requirement that the best nodes fail */
    json_t *competitors;       /* the names of the other services that want the same room */
    json_t *candidates;        /* if it has mounts: as keys, the active nodes that suit it */
} Feasibility;

/* A Feasibility for each of the services, given by ID. Tasks that were loaded do not move. */
GPtrArray *manager_feasibilities(Manager *manager, const json_t *service_ids);

/* As Feasibility.rejections, for one more task of a service. */
json_t *manager_node_rejections(Manager *manager, const json_t *service);
