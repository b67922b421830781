/* `depends_on` into stages: a service is written once those that it needs are ready. */
#include "swarm/plan/planner.h"

typedef struct {
    Planner *planner;
    json_t *stages; /* by service name; null while its dependencies are being looked at */
} Staging;

static ServiceWait *add_wait(StageWait *wait, const char *name, Need need)
{
    EACH (ServiceWait, known, wait->services)
        if (g_str_equal(known->service, name)) {
            known->need = MAX(known->need, need);
            return known;
        }
    return stage_wait_add(wait, name, need);
}

/* A service that does not change passes on the waits of those behind it. */
static unsigned stage_of(const Staging *staging, const Wanted *wanted)
{
    Planner *planner = staging->planner;
    const json_t *known = json_object_get(staging->stages, wanted_name(wanted));
    if (known)
        return (unsigned)json_integer_value(known);
    json_object_set(staging->stages, wanted_name(wanted), json_null());

    Change *change = planner_find(planner, KIND_SERVICE, wanted_name(wanted));
    json_auto_t *awaited = json_array();
    unsigned stage = 0;
    JSON_EACH_MEMBER (name, value, wanted->needs) {
        const Wanted *other = desired_find(planner->desired, KIND_SERVICE, name);
        const json_t *state = json_object_get(staging->stages, name);
        if (json_is_null(state))
            planner_problem(planner, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_INVALID_FILE), wanted, "",
                            "depends_on goes round in a circle, so it does not wait for %s", name);
        bool skipped = json_object_get(planner->plan->skipped, name);
        if (!other && !skipped && change && json_integer_value(value) == NEED_COMPLETED &&
            json_object_get(planner->desired->unmanaged[KIND_SERVICE], name))
            planner_problem(planner, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_SIDE_EFFECT), wanted, "",
                            "it depends on %s, which is left out and so does not run anew", name);
        /* One that --only leaves out is still waited for, in the form that it runs now. */
        bool left_out = !other &&
                        json_object_get(planner->desired->unmanaged[KIND_SERVICE], name) &&
                        snapshot_find(planner->snapshot, KIND_SERVICE, name);
        if (!(other || left_out) || json_is_null(state))
            continue;

        /* A migration that failed last time is unchanged now, and must still stop this service. */
        Need need = (Need)json_integer_value(value);
        bool waits = planner_find(planner, KIND_SERVICE, name) ||
                     (change && !skipped && need > NEED_STARTED);
        unsigned before = other ? stage_of(staging, other) : 0;
        stage = MAX(stage, before + waits);
        if (waits) {
            add_wait(planner_wait_after(planner, before), name, need);
            json_array_append_new(awaited, json_string(name));
        }
    }
    g_autofree char *names = json_join(awaited, ", ");
    if (change && *names)
        change_note(change, "after %s", names);
    if (change && change->settles)
        add_wait(planner_wait_after(planner, stage++), change->name, NEED_STARTED)->always = true;
    if (change)
        change->stage = stage;
    json_object_set_new(staging->stages, wanted_name(wanted), json_integer(stage));
    return stage;
}

void plan_stages(Planner *planner)
{
    json_auto_t *stages = json_object();
    const Staging staging = {planner, stages};
    EACH (const Change, change, planner->plan->changes)
        if (change->kind == KIND_SERVICE && change->spec)
            stage_of(&staging, change->wanted);
}
