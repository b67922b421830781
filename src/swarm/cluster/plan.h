/*
 * A survey into what would change in the cluster, and the moves that change it.
 *
 * Planning does no I/O. Changes are for people to read; moves are what apply carries out.
 */
#pragma once

#include "report/report.h"
#include "swarm/cluster/inspect.h"

#define EVEN_MANAGERS "%d managers survive no more failures than %d; use an odd number"

/* In the order of execution: the swarm grows before it shrinks. */
typedef enum {
    MOVE_FOUND,
    MOVE_ANNOUNCE, /* notes in the roster who is about to have the node join */
    MOVE_JOIN,
    MOVE_PROMOTE,
    MOVE_UPDATE, /* labels and availability */
    MOVE_SETTLE, /* the swarm's settings, and the roster */
    MOVE_DRAIN,
    MOVE_EVACUATE, /* waits until the node's tasks run elsewhere */
    MOVE_DEMOTE,
    MOVE_LEAVE,
    MOVE_REMOVE,
} MoveType;

typedef struct {
    MoveType type;
    Machine *machine; /* NULL for MOVE_SETTLE */
} Move;

typedef struct {
    Survey *survey;
    Report *report;
    GPtrArray *moves; /* in order; none if a problem is an error */
    Diagnostics *problems;
} ClusterPlan;

/* Takes over `survey`. */
ClusterPlan *cluster_plan_new(Survey *survey);
void cluster_plan_free(ClusterPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClusterPlan, cluster_plan_free)

/* Puts the labels and the availability that the file asks for into a node's spec. */
void node_spec_put(json_t *spec, const json_t *wanted);
