/* Which nodes can take a task of a service, why the others cannot, and which one gets it. */
#pragma once

#include "swarm/manager/capacity.h"

/* Room that nothing limits. It can be added up over all nodes. */
#define AMPLE_ROOM (INT64_C(1) << 40)

/* What each task of a service asks of a node. It lasts until the service or a node changes. */
typedef struct {
    Capacity *capacity;
    const json_t *service;
    const json_t *platforms;
    GPtrArray *constraints;
    json_t *plugins; /* [{"Type", "Name"}] */
    const GPtrArray *claims;
    int64_t *own;         /* by seat, the service's live tasks */
    int64_t most_on_node; /* AMPLE_ROOM if there is no limit */

    bool *suits;         /* by seat: it passes the filters that other tasks have no part in */
    bool counts_resting; /* a node that is up, but drained or paused, is treated as active */
    GPtrArray *spreads;  /* for each preference, by seat: the first seat of its group */
} Demand;

Demand *demand_new(Manager *manager, const json_t *service);
void demand_free(Demand *demand);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Demand, demand_free)

/* The seat for the next task, or NO_NODE. Of equals, it is the first from seat `first` on. */
guint demand_choose(const Demand *demand, guint first);

/* Enters `count` tasks that are only imagined in the ledger, or takes them out again. */
void demand_imagine(const Demand *demand, guint node_index, int64_t count);

/* filters.c: by seat, whether the node is of the right sort, however full or drained it is. */
bool *demand_find_suitable(const Demand *demand);

/* filters.c: how many more tasks the node can take. */
int64_t demand_room(const Demand *demand, guint node_index);

typedef struct {
    char *reason;       /* a phrase about the node: "is drained" */
    const char *path;   /* of what the node falls short of, in the service's spec */
    const char *phrase; /* an engine's words for it, which clients know */
    unsigned rank;      /* the higher, the more filters the node passed */
} Obstacle;

/* filters.c: why a node has no room. The reason is NULL if it has some. */
Obstacle demand_explain(const Demand *demand, guint node_index);
