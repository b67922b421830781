/* Questions about a finished plan. */
#include "swarm/plan/plan.h"

#include "base/each.h"

void plan_free(Plan *plan)
{
    if (!plan)
        return;
    g_ptr_array_unref(plan->changes);
    g_ptr_array_unref(plan->steps);
    diagnostics_free(plan->problems);
    g_ptr_array_unref(plan->waits);
    json_decref(plan->skipped);
    json_decref(plan->after);
    g_ptr_array_unref(plan->images);
    json_decref(plan->kept_images);
    for (Kind kind = 0; kind < KINDS; kind++)
        json_decref(plan->chosen[kind]);
    snapshot_free(plan->snapshot);
    g_free(plan);
}

bool plan_watches_services(const Plan *plan)
{
    const StageWait *last = each_item(plan->waits, plan->waits->len - 1);
    return last && last->services->len;
}

bool plan_has_changes(const Plan *plan)
{
    return plan->changes->len || plan->images->len;
}

/* Its records and its owner go by steps, and its lock when that is released. */
static bool removes_bookkeeping(const Plan *plan)
{
    EACH (const Step, step, plan->steps)
        if (step->type == STEP_REMOVE)
            return true;
    g_autofree char *lock = bookkeeping_name(plan->desired->stack, "lock");
    return snapshot_find(plan->snapshot, KIND_CONFIG, lock);
}

bool plan_has_work(const Plan *plan)
{
    return plan->changes->len || plan->claims ||
           (plan->options.destroy && removes_bookkeeping(plan));
}

const char *step_name(const Step *step)
{
    return step->spec ? json_text(step->spec, "Name") : object_name(step->live);
}
