/*
 * Trying a plan's steps on a copy of the cluster, before any is sent.
 *
 * What the engine would refuse is an error, and so are tasks for which no placement exists. A
 * placement that exists but may be missed, or that waits for drained nodes, is a warning.
 */
#pragma once

#include "swarm/plan/plan.h"

/* Whether tasks of other stacks could be in the way: a service reserves something on its node. */
bool plan_needs_all_tasks(const Plan *plan);

/*
 * Counts what happens to tasks, adds to the plan's problems, and removes its steps if one is an
 * error. `all_tasks` has those of every stack, in arrays by service ID, and may be NULL if they are
 * not needed.
 */
void plan_rehearse(Plan *plan, const json_t *all_tasks);

/* The same for the plans of plan_jointly(), each on what those before it have left of `cluster`. */
void plans_rehearse(const GPtrArray *plans, const Snapshot *cluster, const json_t *all_tasks);
