/* Which nodes can take a task of a service, why the others cannot, and which one gets it. */
#pragma once

#include "swarm/manager/capacity.h"

/* Unlimited room. Its sum over all nodes does not overflow. */
#define UNLIMITED_ROOM (INT64_C(1) << 40)

/* What each task of a service asks of a node. It lasts until the service or a node changes. */
typedef struct {
    Capacity *capacity;
    const json_t *service;
    const json_t *platforms;
    GPtrArray *constraints;
    json_t *plugins; /* [{"Type", "Name"}] */
    const GPtrArray *claims;
    int64_t *own;         /* by node, the service's live tasks */
    int64_t max_per_node; /* UNLIMITED_ROOM if there is no limit */

    bool *suits;            /* by node: it passes the filters that do not depend on other tasks */
    bool includes_inactive; /* a node that is up, but drained or paused, is treated as active */
    GPtrArray *spreads;     /* for each preference, by node: the first node of its group */
} Demand;

Demand *demand_new(Manager *manager, const json_t *service);
void demand_free(Demand *demand);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Demand, demand_free)

/* The node index for the next task, or NO_NODE. In a tie, the first from index `first` on. */
guint demand_choose(const Demand *demand, guint first);

/* Reserves room for `count` tasks that do not exist. A negative count releases it. */
void demand_reserve(const Demand *demand, guint node_index, int64_t count);

/* filters.c: by node, whether it suits the service, even if it is full or drained. */
bool *demand_find_suitable(const Demand *demand);

/* filters.c: how many more tasks the node can take. */
int64_t demand_room(const Demand *demand, guint node_index);

typedef struct {
    char *reason;       /* a phrase about the node: "is drained" */
    const char *path;   /* in the service's spec, of the requirement that the node fails */
    const char *phrase; /* an engine's words for it, which clients know */
    unsigned rank;      /* the higher, the more filters the node passed */
} NodeRejection;

/* filters.c: why a node has no room. The reason is NULL if it has some. */
NodeRejection demand_explain(const Demand *demand, guint node_index);
