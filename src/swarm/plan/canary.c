/* The other passes compare ordinary specs. This one adds the canary to what is written. */
#include "swarm/plan/canary.h"

#include "swarm/plan/planner.h"
#include "swarm/plan/rollout/rollout.h"
#include "swarm/spec/canary_spec.h"
#include "swarm/spec/service.h"

#include <inttypes.h>

#define PATH_FAILURE_ACTION "UpdateConfig.FailureAction"

typedef struct {
    int64_t all, old; /* replicas; and those of them that would have to be updated */
} Replicas;

static Replicas count_replicas(const Planner *planner, const json_t *live, json_t *spec)
{
    json_auto_t *written = json_copy((json_t *)live);
    json_object_set(written, "Spec", spec);
    g_autoptr(Census) census = census_new(planner->snapshot);
    g_auto(CensusCounts) counts = census_count(census, written);
    /* A slot that has only ended tasks is filled at once, and not by the update. */
    int64_t in_place = 0;
    JSON_EACH (task, snapshot_tasks(planner->snapshot, live))
        in_place += task_is_wanted(task) && census_is_outdated(census, written, task);
    return (Replicas){counts.wanted, MIN(counts.outdated, in_place)};
}

static void put_canary(Change *change, int64_t count, int64_t old)
{
    canary_put(change->spec, count, old - count);
    change_note(change, "as a canary: %" PRId64 " more when it is promoted", old - count);
}

static void begin(Planner *planner, Change *change)
{
    int64_t count = planner->plan->options.canary;
    if (!change->live || service_is_job(change->spec))
        return;
    const Replicas replicas = count_replicas(planner, change->live, change->spec);
    if (change->action == ACTION_REPLACE)
        planner_problem(planner, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_UNSUPPORTED), change->wanted, "",
                        "it must be replaced as a whole, and so can have no canary");
    else if (replicas.old > count)
        put_canary(change, count, replicas.old);
    else if (replicas.old)
        change_note(change, "too few tasks for a canary");
}

/* After this write, Swarm would roll back to the canary's spec, and give that to every task. */
static bool pause_on_failure(json_t *spec)
{
    bool rolls_back = json_text_is(spec, PATH_FAILURE_ACTION, "rollback");
    if (rolls_back)
        json_put(spec, PATH_FAILURE_ACTION, json_string("pause"));
    return rolls_back;
}

static void end(Change *change)
{
    if (change->action != ACTION_UPDATE || change->interim)
        return;
    json_auto_t *guarded = json_deep_copy(change->spec);
    canary_put(guarded, 0, 0);
    change->settles = pause_on_failure(guarded);
    change->interim = change->settles ? json_incref(guarded) : NULL;
}

static void refuse_write(Planner *planner, const Wanted *wanted)
{
    planner_problem(planner, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_NOT_READY), wanted, "",
                    "a canary is waiting, and with any write Swarm would update more tasks; "
                    "promote it or roll it back first");
}

/* For a service that is as wanted, but for the tasks that its canary has left. */
static Change *go_on(Planner *planner, const Wanted *wanted, const json_t *live, Change *change)
{
    const PlanOptions *options = &planner->plan->options;
    g_autoptr(Census) census = census_new(planner->snapshot);
    g_autoptr(Rollout) rollout = rollout_new(planner->snapshot, wanted_name(wanted), false);
    rollout_observe(rollout, census, 0);
    const Replicas replicas = count_replicas(planner, live, json_at(live, "Spec"));
    int64_t updated = replicas.all - replicas.old;
    /* A rollback of some other change has no business with it. */
    bool stays = options->canary ? options->canary <= updated
                                 : wanted->exact && options->touch != TOUCH_PROMOTE;
    if (stays && change)
        refuse_write(planner, wanted);
    else if (stays && rollout->state == ROLLOUT_SETTLED)
        planner_problem(planner, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_NOT_READY), wanted, "", "%s",
                        rollout->summary);
    if (stays)
        return change;

    if (rollout->state == ROLLOUT_FAILED && !options->resume)
        planner_problem(planner, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_ROLLOUT_FAILED, REMEDY_RESUME),
                        wanted, "", "its canary has failed (%s); roll it back", rollout->summary);
    if (!change) {
        json_auto_t *ordinary = canary_removed(json_at(live, "Spec"));
        change = planner_add(planner, KIND_SERVICE, ACTION_UPDATE, wanted, live,
                             json_deep_copy(ordinary));
        change->differences = spec_diff(KIND_SERVICE, ordinary, ordinary);
    }
    bool widens = options->canary && options->canary < replicas.all;
    change_note(change, "%s the canary that waits at %" PRId64 " of %" PRId64 " tasks",
                widens ? "widens" : "promotes", updated, replicas.all);
    if (widens) {
        put_canary(change, options->canary - updated, replicas.old);
        pause_on_failure(change->spec);
    } else {
        end(change);
    }
    return change;
}

Change *plan_canary(Planner *planner, const Wanted *wanted, const json_t *live, Change *change)
{
    const PlanOptions *options = &planner->plan->options;
    if (change)
        change->live = live;
    if (!spec_is_canary(json_at(live, "Spec"))) {
        if (change && options->canary)
            begin(planner, change);
    } else if (!change || (!change->differences->len && change->action == ACTION_UPDATE)) {
        change = go_on(planner, wanted, live, change);
    } else if (options->canary || (options->touch && options->touch != TOUCH_PROMOTE)) {
        refuse_write(planner, wanted);
    } else {
        change_note(change, "ends the canary that waits");
        end(change);
    }
    return change;
}

bool plan_stores_record(const Plan *plan)
{
    if (plan->options.touch)
        return false;
    EACH (const Change, change, plan->changes)
        if (change->action != ACTION_UPDATE || !spec_is_canary(json_at(change->live, "Spec")) ||
            (change->differences && change->differences->len))
            return true;
    return false;
}

bool plan_awaits_promotion(const Plan *plan)
{
    JSON_EACH_MEMBER (name, service, plan->snapshot->objects[KIND_SERVICE])
        if (object_in_stack(service, plan->desired->stack) &&
            spec_is_canary(json_at(service, "Spec")))
            return true;
    return false;
}

bool plan_leaves_canary(const Plan *plan)
{
    json_auto_t *specs = json_object();
    JSON_EACH_MEMBER (name, service, plan->snapshot->objects[KIND_SERVICE])
        if (object_in_stack(service, plan->desired->stack))
            json_object_set(specs, name, json_at(service, "Spec"));
    EACH (const Change, change, plan->changes)
        if (change->kind == KIND_SERVICE)
            json_object_set(specs, change->name, change->spec ?: json_null());
    JSON_EACH_MEMBER (name, spec, specs)
        if (spec_is_canary(spec))
            return true;
    return false;
}
