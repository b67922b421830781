/* What a change does to the tasks of a service. */
#include "plan/planner.h"

#include "base/words.h"
#include "spec/platform.h"

#include <inttypes.h>

typedef struct {
    int64_t running;  /* or about to */
    int64_t outdated; /* of those */
    bool reruns;      /* one that has ended would be started again */
} Census;

static Census take_census(const Planner *planner, const Change *change)
{
    Census census = {0};
    JSON_EACH (task, snapshot_tasks(planner->snapshot, change->live)) {
        const json_t *node = snapshot_node(planner->snapshot, json_text(task, "NodeID"));
        bool outdated = change->spec && task_is_outdated(task, change->spec, node);
        census.running += task_is_wanted(task);
        census.outdated += task_is_wanted(task) && outdated;
    }
    census.reruns = change->spec && !census.running &&
                    snapshot_tasks(planner->snapshot, change->live) &&
                    (differences_effect(change->differences) >= EFFECT_ENDPOINT ||
                     planner->plan->options.touch == TOUCH_RESTART);
    return census;
}

static void note_pace(Change *change, int64_t count)
{
    const json_t *parallelism = json_at(change->spec, "UpdateConfig.Parallelism");
    int64_t at_once = parallelism ? json_integer_value(parallelism) : 1;
    if (count == 1)
        change_note(change, "restarts 1 task");
    else if (at_once == 0 || at_once >= count)
        change_note(change, "restarts %" PRId64 " tasks at once", count);
    else
        change_note(change, "restarts %" PRId64 " tasks, %" PRId64 " at a time", count, at_once);
}

/* What the engine hides, and that may restart the tasks after all. */
static const char *doubt_about(const Planner *planner, const Change *change)
{
    const Reference *reference = service_reference(KIND_SECRET);
    JSON_EACH (use, json_at(change->spec, reference->list))
        if (json_object_get(planner->unverified, json_text(use, reference->name)))
            return "its secret has other content";

    if (plan_credentials_may_restart(planner, change))
        return "its stored registry credentials have changed";
    return NULL;
}

static void plan_update_restarts(const Planner *planner, Change *change, Census census,
                                 int64_t count)
{
    int64_t restarted = MIN(census.outdated, count);
    const char *doubt = census.running && count ? doubt_about(planner, change) : NULL;
    change->restarts = RESTARTS_YES;
    if (service_is_job(change->spec) || (census.reruns && count)) {
        change_note(change, "runs again");
    } else if (restarted) {
        note_pace(change, restarted);
    } else if (doubt) {
        change->restarts = RESTARTS_MAYBE;
        change_note(change, "restarts its tasks if %s", doubt);
    } else {
        change->restarts = RESTARTS_NO;
        change_note(change, "no restart");
    }
    if (census.running > count && service_mode(change->spec) == MODE_REPLICATED)
        change_note(change, "stops %" PRId64 " task%s", census.running - count,
                    plural(census.running - count));
}

void plan_restarts(const Planner *planner, Change *change)
{
    Census census = take_census(planner, change);
    int64_t count = service_task_count(change->spec, planner->snapshot->nodes);
    switch (change->action) {
    case ACTION_CREATE:
        change_note(change, "%s %" PRId64 " task%s",
                    service_is_job(change->spec) ? "runs" : "starts", count, plural(count));
        break;
    case ACTION_UPDATE:
        plan_update_restarts(planner, change, census, count);
        break;
    case ACTION_REPLACE:
        change->restarts = census.running || count ? RESTARTS_YES : RESTARTS_NO;
        if (census.running)
            change_note(change, "downtime: stops %" PRId64 " task%s, then starts %" PRId64,
                        census.running, plural(census.running), count);
        else if (count && service_runs_once(change->spec))
            change_note(change, "runs again");
        break;
    case ACTION_REMOVE:
        if (census.running)
            change_note(change, "stops %" PRId64 " task%s", census.running, plural(census.running));
        break;
    }
}

int64_t plan_count_stranded(const Planner *planner, const json_t *live, const json_t *spec)
{
    int64_t count = 0;
    JSON_EACH (task, snapshot_tasks(planner->snapshot, live)) {
        const json_t *node = snapshot_node(planner->snapshot, json_text(task, "NodeID"));
        count += node && task_is_wanted(task) &&
                 !platforms_admit_node(json_at(spec, PATH_PLATFORMS), node) &&
                 !task_is_outdated(task, spec, node);
    }
    return count;
}
