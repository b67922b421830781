/* Plans for several stacks of one cluster, each made on the results of those before it. */
#pragma once

#include "swarm/plan/plan.h"

typedef struct {
    const Desired *desired;
    Snapshot *snapshot; /* a snapshot_view() of the cluster, with the stack's own facts */
    PlanOptions options;
} PlanInput;

typedef struct {
    const json_t *declared; /* as in base/order.h; may be NULL */
    bool reversed;          /* the plans undo a deploy, so later stacks go first */
} StackOrder;

/*
 * A Plan for each PlanInput, whose snapshot it takes over. Each plan comes after those that its
 * `after` names. None is rehearsed yet.
 */
GPtrArray *plan_jointly(const Snapshot *cluster, const GPtrArray *inputs, const StackOrder *order);
