/* The runs of stored jobs are no drift. They go with their job, or to make way for a network. */
#include "swarm/plan/planner.h"

#include "swarm/spec/stored_job.h"

bool plan_owns_run(const Planner *planner, const json_t *service)
{
    return service_is_run(service) &&
           g_str_equal(object_label(service, LABEL_TASK_OF), planner->desired->stack);
}

void plan_remove_runs(Planner *planner)
{
    if (!planner->plan->changes->len)
        return;
    json_auto_t *names = json_sorted_keys(planner->snapshot->objects[KIND_SERVICE]);
    JSON_EACH (key, names) {
        const char *name = json_string_value(key);
        const json_t *run = snapshot_find(planner->snapshot, KIND_SERVICE, name);
        if (!plan_owns_run(planner, run) || planner_find(planner, KIND_SERVICE, name))
            continue;
        const Change *job = planner_find(planner, KIND_SERVICE, object_label(run, LABEL_RUN_OF));
        const char *network = plan_replaced_network(planner, run);
        if (!network && (!job || job_is_stored(job->spec)))
            continue;
        Change *change = planner_add(planner, KIND_SERVICE, ACTION_REMOVE, NULL, run, NULL);
        if (network)
            change_note(change, "a run on the network %s, which is replaced", network);
        else
            change_note(change, "a run of %s, which is no longer stored", job->name);
        plan_restarts(planner, change);
        json_object_del(planner->outcome, name);
    }
}
