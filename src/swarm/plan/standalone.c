#include "swarm/plan/standalone.h"

#include "swarm/plan/planner.h"
#include "swarm/plan/rollout/rollout.h"

json_t *standalone_fit_service(const Snapshot *snapshot, const json_t *spec, const json_t *live)
{
    json_t *fitted = json_deep_copy(spec);
    json_auto_t *lists = json_object();
    Planner planner = {.snapshot = snapshot, .platform_lists = lists};
    plan_image(&planner, &(Wanted){KIND_SERVICE, (json_t *)spec}, live, fitted);
    return fitted;
}

static void check_update(Planner *planner, const Change *change)
{
    const json_t *live = change->live;
    json_t *spec = change->spec;
    int64_t stranded = service_is_job(spec) ? 0 : plan_count_on_wrong_cpu(planner, live, spec);
    if (stranded)
        planner_problem(planner, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_SIDE_EFFECT), change->wanted,
                        PATH_IMAGE,
                        "its tasks are restarted, since %d run%s on a CPU that it is not for",
                        (int)stranded, stranded == 1 ? "s" : "");
    Effect effect = differences_effect(change->differences);
    bool forced = json_int(spec, PATH_FORCE_UPDATE) != json_int(live, "Spec." PATH_FORCE_UPDATE);
    if (!forced && (stranded || effect == EFFECT_ENDPOINT))
        plan_force_update(spec);
    if (effect < EFFECT_TASK && rollout_is_paused(planner->snapshot, live))
        planner_problem(planner, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_ROLLOUT_PAUSED),
                        change->wanted, "", "its rollout is paused, and this change resumes it");
}

static void check_service(Planner *planner, Change *change)
{
    change->differences = spec_diff(KIND_SERVICE, json_at(change->live, "Spec"), change->spec);
    if (change->live)
        check_update(planner, change);
    json_object_set(planner->outcome, change->name, change->spec);
    plan_check_image(planner, change->wanted, change->spec);
    plan_restarts(planner, change);
    plan_check_volumes(planner, change);
    plan_check_ports(planner);
}

Plan *standalone_plan(const Desired *desired, Kind kind, Snapshot *snapshot, const json_t *live,
                      const json_t *spec, const PlanOptions *options)
{
    Planner planner = planner_start(desired, snapshot, options);
    Plan *plan = planner.plan;
    const Wanted *wanted = desired->objects[kind]->pdata[0];
    plan->standalone = wanted_name(wanted);
    StageWait *wait = planner_wait_after(&planner, 0);
    if (kind == KIND_SERVICE)
        stage_wait_add(wait, plan->standalone, NEED_STARTED);
    if (json_same(json_at(live, "Spec"), spec) && !options->touch)
        return planner_finish(&planner);

    Change *change = planner_add(&planner, kind, live ? ACTION_UPDATE : ACTION_CREATE, wanted, live,
                                 json_deep_copy(spec));
    if (kind == KIND_SERVICE)
        check_service(&planner, change);
    const Step step = {live ? STEP_UPDATE : STEP_CREATE,
                       kind,
                       live,
                       json_incref(change->spec),
                       .after = g_ptr_array_new(),
                       .claims_port = true};
    g_ptr_array_add(plan->steps, g_memdup2(&step, sizeof step));
    return planner_finish(&planner);
}
