/*
 * Plans what would change in a cluster, and the steps that change it.
 *
 * Planning does no I/O. Changes are for people to read; steps are what apply carries out.
 */
#pragma once

#include "report/report.h"
#include "swarm/cluster/inventory.h"

#define EVEN_MANAGERS "%d managers survive no more failures than %d; use an odd number"

/* In the order of execution: the swarm grows before it shrinks. */
typedef enum {
    CLUSTER_INIT,
    CLUSTER_MARK_JOINING, /* notes in the roster who is about to have the node join */
    CLUSTER_JOIN,
    CLUSTER_PROMOTE,
    CLUSTER_UPDATE_NODE,  /* labels and availability */
    CLUSTER_UPDATE_SWARM, /* the swarm's settings, and the roster */
    CLUSTER_DRAIN,
    CLUSTER_AWAIT_DRAIN,  /* waits until the node's tasks run elsewhere */
    CLUSTER_AWAIT_STARTS, /* waits for the tasks that start since the node is active */
    CLUSTER_DEMOTE,
    CLUSTER_LEAVE,
    CLUSTER_REMOVE,
} ClusterStepType;

typedef struct {
    ClusterStepType type;
    Machine *machine; /* NULL for CLUSTER_UPDATE_SWARM */
} ClusterStep;

typedef struct {
    Inventory *inventory;
    Report *report;
    GPtrArray *steps; /* in order; none if a problem is an error */
    Diagnostics *problems;
    json_t *entry; /* what is wanted of the node of cluster_plan_availability() */
} ClusterPlan;

/* Takes over `inventory`. */
ClusterPlan *cluster_plan_new(Inventory *inventory);

/*
 * The same, but it sets one node to "drain" or "active" and waits for the tasks, whatever else the
 * file says. `name` is the node's in the file, its host name or its ID.
 */
ClusterPlan *cluster_plan_availability(Inventory *inventory, const char *name,
                                       const char *availability);

void cluster_plan_free(ClusterPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClusterPlan, cluster_plan_free)

/* Puts the labels and the availability that the file asks for into a node's spec. */
void node_spec_put(json_t *spec, const json_t *wanted);
