/* Asking an Admitter which stacks are deployed. */
#include "swarm/stack/internal.h"

bool group_admit(const StackGroup *group, const GPtrArray *plans)
{
    const Admitter *admitter = &group->options.admitter;
    bool all = true;
    EACH (const Plan, plan, admitter->admit ? plans : NULL) {
        /* Its errors may come from a plan that has just been left out. It is asked next time. */
        if (!all && plan->problems->errors)
            continue;
        Stack *stack = group_find(group, plan->desired->stack);
        stack->admission = admitter->admit(plan, group->cluster, admitter->data);
        all &= !stack->admission.left_out && (!stack->admission.resumes || plan->options.resume);
    }
    return all;
}

static bool is_unfinished(const StackGroup *group, const Plan *plan)
{
    return group_find(group, plan->desired->stack)->admission.unfinished;
}

bool group_must_lock(const StackGroup *group, const Plan *plan)
{
    return plan_has_work(plan) || is_unfinished(group, plan);
}

bool group_waits_for(const StackGroup *group, const Plan *plan)
{
    return is_unfinished(group, plan) ||
           (plan_watches_services(plan) && (!group->options.admitter.admit || plan_has_work(plan)));
}
