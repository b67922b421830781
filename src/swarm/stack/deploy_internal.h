/* What the parts of group_deploy() share. */
#pragma once

#include "swarm/stack/deploy.h"
#include "swarm/stack/internal.h"

typedef struct {
    StackGroup *group;
    const DeployOptions *options;
    Diagnostics *problems;
    json_t *created; /* see ApplyOptions */
} Deploy;

/* deploy_stack.c: whether the caller lets these plans go ahead, and they have no error. */
bool deploy_approve(const DeployOptions *options, const GPtrArray *plans, Approval approval);

/* deploy_stack.c: applies one plan, undoes a failure if asked, and releases the stack's lock. */
DeployResult deploy_stack(const Deploy *deploy, const Plan *plan);

/* deploy_order.c: applies each plan after those that it depends on. Returns the result of all. */
DeployResult deploy_in_order(const Deploy *deploy, const GPtrArray *plans);
