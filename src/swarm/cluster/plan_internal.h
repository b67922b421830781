/* What the parts of the cluster planner share. */
#pragma once

#include "base/each.h"
#include "base/text.h"
#include "swarm/cluster/plan.h"

ClusterPlan *cluster_plan_new_empty(Inventory *inventory);
void cluster_add_step(ClusterPlan *plan, ClusterStepType type, Machine *machine);

/* Takes over `change`, and drops it if it does nothing. */
void cluster_add_change(ClusterPlan *plan, ReportChange *change);

/* Adds a field if `before` and `after`, either of which may be NULL, differ. Returns whether. */
bool cluster_change_field(ReportChange *change, const char *key, const char *entry,
                          const char *before, const char *after);

/* A problem with a machine, at `key` of its entry in the file. */
#define plan_problem(plan, severity, ...)                                                          \
    plan_problem_as(plan, severity, DIAGNOSIS(PROBLEM_NODE), __VA_ARGS__)
#define plan_problem_as(plan, severity, diagnosis, machine, key, ...)                              \
    diagnose_as((plan)->problems, severity, diagnosis,                                             \
                cluster_file_position((plan)->inventory->file, (machine)->wanted, key),            \
                (machine)->name, __VA_ARGS__)

bool node_is_ready(const json_t *node);
bool node_is_reachable_manager(const json_t *node);

/* In nodes.c. */
void plan_node(ClusterPlan *plan, Machine *machine);

/* In nodes.c: the swarm's object for a machine that stays or joins, as it will be. */
json_t *node_as_wanted(const Machine *machine);

/* In quorum.c. It rehearses the steps, which must be in order. */
void check_quorum(ClusterPlan *plan);

/* In rehearsal.c: adds to the changes of nodes what becomes of tasks. */
void check_tasks(ClusterPlan *plan);
