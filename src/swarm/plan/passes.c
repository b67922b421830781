/* Runs the passes in order. Nothing else in this folder calls this file. */
#include "swarm/plan/planner.h"

Plan *plan_new(const Desired *desired, Snapshot *snapshot, const PlanOptions *options)
{
    Planner planner = planner_start(desired, snapshot, options);
    plan_networks(&planner);
    plan_configs_or_secrets(&planner, KIND_SECRET);
    plan_configs_or_secrets(&planner, KIND_CONFIG);
    plan_services(&planner);
    plan_explain_takeover(&planner);
    plan_removals(&planner);
    plan_retirement(&planner);
    plan_keep_images(&planner);
    plan_check_owner(&planner);
    plan_check_externals(&planner);
    plan_check_ports(&planner);
    plan_stages(&planner);
    plan_check_health(&planner);
    plan_warn_of_unread(&planner);
    if (!planner.plan->problems->errors)
        plan_steps(&planner);
    return planner_finish(&planner);
}

Plan *plan_new_empty(const Desired *desired, Snapshot *snapshot, const PlanOptions *options)
{
    Planner planner = planner_start(desired, snapshot, options);
    planner_wait_after(&planner, 0);
    return planner_finish(&planner);
}
