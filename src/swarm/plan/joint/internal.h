/* What the parts of plan_jointly() share. */
#pragma once

#include "base/each.h"
#include "swarm/plan/joint/joint.h"
#include "swarm/spec/service.h"

/* order.c: the declared order, and what the cluster's present state adds to it. */
json_t *joint_order(const Snapshot *cluster, const GPtrArray *inputs, const StackOrder *order);

/* order.c: puts each plan after the earlier ones whose changes it counts on. */
void joint_order_by_changes(const GPtrArray *plans);

/* outcome.c: the cluster as it will be once `plan` is applied. New objects have no ID. */
Snapshot *joint_outcome(const Snapshot *cluster, const Plan *plan);
