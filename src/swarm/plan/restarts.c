#include "swarm/plan/restarts.h"

#include "base/text.h"
#include "swarm/manager/forecast.h"
#include "swarm/plan/planner.h"
#include "swarm/plan/rollout/node_rejections.h"
#include "swarm/spec/constraint.h"
#include "swarm/spec/platform_list.h"
#include "swarm/spec/stored_job.h"

#include <inttypes.h>

static const char *doubt_about(const Planner *planner, const Change *change)
{
    const Reference *reference = service_reference(KIND_SECRET);
    JSON_EACH (use, json_at(change->spec, reference->list))
        if (json_object_get(planner->unverified, json_text(use, reference->name)))
            return "its secret has other content";

    if (planner->desired->partial && plan_depends_on_unread(planner, change->wanted))
        return "what is encrypted has changed";
    if (plan_credentials_may_restart(planner, change))
        return "its stored registry credentials have changed";
    if (plan_upgrade_may_restart(planner, change))
        return "this is its first write since the engine was upgraded";
    return NULL;
}

static void warn_of_paused_nodes(const Planner *planner, const Change *change)
{
    json_auto_t *names = json_array();
    JSON_EACH (task, snapshot_tasks(planner->snapshot, change->live)) {
        const json_t *node = snapshot_node(planner->snapshot, json_text(task, "NodeID"));
        if (json_text_is(node, "Spec.Availability", "pause") && task_is_wanted(task) &&
            task_differs(task, change->spec) &&
            constraints_admit(json_at(change->spec, PATH_CONSTRAINTS), node))
            json_array_append(names, json_at(node, "Description.Hostname"));
    }
    g_autofree char *listed = names_list(names);
    if (*listed)
        planner_problem(planner, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_SIDE_EFFECT), change->wanted,
                        "", "a paused node keeps its old task until it is active again: %s",
                        listed);
}

void plan_restarts(const Planner *planner, Change *change)
{
    change->reasons = change->notes->len;
    if (change->action != ACTION_UPDATE)
        return;
    if (service_mode(change->spec) == MODE_GLOBAL)
        warn_of_paused_nodes(planner, change);
    JSON_EACH (task, snapshot_tasks(planner->snapshot, change->live))
        if (task_is_wanted(task)) {
            change->doubt = doubt_about(planner, change);
            return;
        }
}

G_GNUC_PRINTF(2, 3) static void note(Change *change, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_insert(change->notes, (int)change->reasons++, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void note_count(Change *change, const char *verb, int64_t count)
{
    if (count)
        note(change, "%s %" PRId64 " task%s", verb, count, plural(count));
}

static void note_pace(Change *change, int64_t count)
{
    const json_t *parallelism = json_at(change->spec, "UpdateConfig.Parallelism");
    int64_t at_once = parallelism ? json_integer_value(parallelism) : 1;
    if (count == 1)
        note(change, "restarts 1 task");
    else if (at_once == 0 || at_once >= count)
        note(change, "restarts %" PRId64 " tasks at once", count);
    else
        note(change, "restarts %" PRId64 " tasks, %" PRId64 " at a time", count, at_once);
}

/* `again` says that a task takes the place of one that ran, even if it finds no node. */
static void describe_update(Change *change, bool again)
{
    const TaskCounts *tasks = &change->tasks;
    bool reruns = service_is_job(change->spec) ||
                  (again && !tasks->restart && !tasks->stop && service_runs_once(change->spec));
    change->restarts = reruns || again ? RESTARTS_YES : RESTARTS_NO;
    if (reruns) {
        note(change, "runs again");
    } else if (tasks->restart) {
        note_pace(change, tasks->restart);
    } else if (change->doubt && !again &&
               (service_is_global(change->spec) || service_task_count(change->spec, NULL))) {
        change->restarts = RESTARTS_MAYBE;
        note(change, "restarts its tasks if %s", change->doubt);
    } else if (!again) {
        note(change, "no restart");
    }
    note_count(change, "stops", tasks->stop);
    note_count(change, "starts", reruns ? 0 : tasks->start);
}

static void describe_replacement(Change *change)
{
    const TaskCounts *tasks = &change->tasks;
    change->restarts = tasks->stop || tasks->start ? RESTARTS_YES : RESTARTS_NO;
    if (tasks->stop)
        note(change, "downtime: stops %" PRId64 " task%s, then starts %" PRId64, tasks->stop,
             plural(tasks->stop), tasks->start);
    else if (tasks->start && service_runs_once(change->spec))
        note(change, "runs again");
    else
        note_count(change, "starts", tasks->start);
}

static bool count(TaskCounts *counts, const GArray *changes)
{
    bool again = false;
    EACH_TASK_CHANGE (task, changes) {
        counts->restart += task->from && task->to;
        counts->stop += task->from && !task->to;
        counts->start += !task->from && task->to;
        counts->pending += task->pending;
        again |= task->reruns || (task->from && (task->to || task->pending));
    }
    return again;
}

static void describe_stored(Change *change)
{
    change->restarts = change->tasks.stop ? RESTARTS_YES : RESTARTS_NO;
    note_count(change, "stops", change->tasks.stop);
    note(change, "stored, and runs %s",
         job_settings(change->spec).cron ? "on its schedule" : "only by hand");
}

void restarts_describe(Change *change, const GArray *old, const GArray *new)
{
    TaskCounts *tasks = &change->tasks;
    count(tasks, old);
    bool again = count(tasks, new);
    if (job_is_stored(change->spec) && job_starts_nothing(change->spec)) {
        describe_stored(change);
        return;
    }
    if (change->action != ACTION_UPDATE && change->spec &&
        json_has_text(change->wanted->unread, "deploy.replicas")) {
        change->restarts = tasks->stop ? RESTARTS_YES : RESTARTS_NO;
        note_count(change, "downtime: stops", tasks->stop);
        note(change, "how many tasks it starts is encrypted");
        return;
    }
    switch (change->action) {
    case ACTION_CREATE:
        if (tasks->start || !tasks->pending)
            note(change, "%s %" PRId64 " task%s", service_is_job(change->spec) ? "runs" : "starts",
                 tasks->start, plural(tasks->start));
        break;
    case ACTION_UPDATE:
        describe_update(change, again);
        break;
    case ACTION_REPLACE:
        describe_replacement(change);
        break;
    case ACTION_REMOVE:
        note_count(change, "stops", tasks->stop);
        break;
    case ACTION_SKIP:
        break;
    }
    if (tasks->pending)
        note(change, "%" PRId64 " task%s no node", tasks->pending,
             tasks->pending == 1 ? " finds" : "s find");
}
