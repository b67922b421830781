/* A stack stays with its project and environment until it is moved on purpose. */
#include "swarm/plan/planner.h"

void plan_check_owner(Planner *planner)
{
    Plan *plan = planner->plan;
    const char *stack = planner->desired->stack;
    const Owner *wanted = &plan->options.owner;
    const Owner found = owner_in(owner_config(planner->snapshot, stack));
    bool from_files = planner->desired->origins;
    if (owner_equal(wanted, &found))
        return;
    plan->claims = wanted->project && from_files;
    if (!found.project)
        return;

    g_autofree char *owner = owner_describe(&found);
    g_autofree char *other = wanted->project ? owner_describe(wanted) : NULL;
    if (other && plan->options.move)
        diagnose_as(plan->problems, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_OTHER_PROJECT), NOWHERE,
                    stack, "this stack moves from %s, to %s", owner, other);
    else if (other)
        diagnose_as(plan->problems, SEVERITY_ERROR,
                    DIAGNOSIS(PROBLEM_OTHER_PROJECT, from_files ? REMEDY_MOVE_STACK : REMEDY_NONE),
                    NOWHERE, stack, "this stack belongs to %s, and not to %s", owner, other);
    else if (from_files && plan->changes->len)
        diagnose_as(plan->problems, SEVERITY_WARNING,
                    DIAGNOSIS(PROBLEM_OTHER_PROJECT, REMEDY_USE_PROJECT), NOWHERE, stack,
                    "this stack belongs to %s, whose next apply undoes these changes", owner);
}
