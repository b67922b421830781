#include "swarm/plan/jobs.h"

#include "swarm/manager/census.h"
#include "swarm/spec/diff.h"
#include "swarm/spec/service.h"

bool job_is_active(const Snapshot *snapshot, const json_t *live)
{
    JSON_EACH (task, snapshot_tasks(snapshot, live))
        if (task_is_wanted(task))
            return true;
    return false;
}

bool job_has_completed_with(const Snapshot *snapshot, const json_t *live, const json_t *spec)
{
    /* A restart forces an update, which does not count as another spec. */
    json_auto_t *alike = json_copy_containers(spec);
    const json_t *last = NULL;
    JSON_EACH (task, snapshot_tasks(snapshot, live)) {
        json_put(alike, PATH_FORCE_UPDATE, json_incref(json_at(task, "Spec.ForceUpdate")));
        if (strcmp(json_text(task, "CreatedAt"), json_text(last, "CreatedAt")) >= 0 &&
            !task_differs(task, alike))
            last = task;
    }
    return json_text_is(last, "Status.State", "complete");
}

bool job_has_completed(const Snapshot *snapshot, const json_t *live)
{
    const json_t *spec = json_at(live, "Spec");
    if (!service_runs_once(spec) || job_is_active(snapshot, live))
        return false;
    g_autoptr(Census) census = census_new(snapshot);
    g_auto(CensusCounts) counts = census_count(census, live);
    return counts.completed && counts.completed >= counts.wanted;
}
