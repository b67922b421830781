#include "swarm/manager/orchestrator/updater.h"

#include "base/units.h"
#include "swarm/manager/ports.h"
#include "swarm/manager/task_store.h"

#define DEFAULT_MONITOR (5 * SECOND)

static const char *state_of(const json_t *service)
{
    return json_text(service, "UpdateStatus.State");
}

static bool is_rolling_back(const json_t *service)
{
    return g_str_has_prefix(state_of(service), "rollback");
}

const json_t *updater_policy(const json_t *service)
{
    return json_at(service, is_rolling_back(service) ? "Spec.RollbackConfig" : "Spec.UpdateConfig");
}

bool updater_in_progress(const json_t *service)
{
    return g_str_equal(state_of(service), "updating") ||
           g_str_equal(state_of(service), "rollback_started");
}

bool updater_is_paused(const json_t *service)
{
    return g_str_has_suffix(state_of(service), "paused");
}

/* Even a task that exits with 0 has failed its update, if it does so early. */
static bool has_failed(const Task *task, int64_t monitor)
{
    return task->state > TASK_RUNNING && task->state != TASK_SHUTDOWN &&
           (!task->started || task->ended - task->started <= monitor);
}

UpdateProgress updater_progress(const Manager *manager, const json_t *service)
{
    UpdateProgress progress = {.next_delay_end = NEVER};
    if (manager->hooks.instant_agents || !updater_in_progress(service))
        return progress;
    const json_t *policy = updater_policy(service);
    int64_t now = store_clock(manager), delay = in_microseconds(json_int(policy, "Delay"));
    int64_t monitor = in_microseconds(json_int(policy, "Monitor") ?: DEFAULT_MONITOR);
    int64_t last_monitor_end = delay >= monitor ? delay + G_USEC_PER_SEC : monitor;

    EACH (const Task, task, tasks_of(manager, object_id(service))) {
        int64_t settled = task->started ?: task->ended;
        progress.replaced += task->replaces;
        if (!task->replaces || !settled)
            continue;
        if (now < settled + delay) {
            progress.delayed++;
            progress.next_delay_end = MIN(progress.next_delay_end, settled + delay);
        }
        progress.monitored_until =
            MAX(progress.monitored_until, settled + delay + last_monitor_end);
        if (has_failed(task, monitor)) {
            progress.failures++;
            progress.last_failed = task;
        }
    }
    return progress;
}

/* Takes over `message`. `moment` is the member that gets the present time, or NULL. */
static void set_status(Manager *manager, json_t *service, const char *state, json_t *message,
                       const char *moment)
{
    json_t *status =
        updater_in_progress(service) ? json_copy(json_at(service, "UpdateStatus")) : json_object();
    json_put(status, "State", json_string(state));
    json_put(status, "Message", message);
    if (moment)
        json_put(status, moment, store_now(manager));
    json_put(service, "UpdateStatus", status);
    store_touch(manager, service);
}

void updater_forget(Manager *manager, const json_t *service)
{
    EACH (Task, task, tasks_of(manager, object_id(service)))
        if (task->replaces) {
            task->replaces = false;
            task_touch(manager, task);
        }
}

bool updater_handle_failures(Manager *manager, json_t *service, const UpdateProgress *progress,
                             int64_t outdated_slots)
{
    const json_t *policy = updater_policy(service);
    /* In 32 bits, as the ratio is stored. */
    if (!progress->failures || json_text_is(policy, "FailureAction", "continue") ||
        (float)progress->failures / (float)(progress->replaced + outdated_slots) <=
            (float)json_number_value(json_at(policy, "MaxFailureRatio")))
        return false;

    /* A rollback is never rolled back. Clients find the task by the message's last word. */
    bool back = is_rolling_back(service);
    bool starts_rollback = !back && json_text_is(policy, "FailureAction", "rollback") &&
                           json_at(service, "PreviousSpec");
    json_t *message = json_sprintf("%s due to failure or early termination of task %s",
                                   starts_rollback ? "update rolled back"
                                   : back          ? "rollback paused"
                                                   : "update paused",
                                   progress->last_failed->id);
    if (starts_rollback) {
        json_put(service, "Spec", json_incref(json_at(service, "PreviousSpec")));
        json_put(service, "PreviousSpec", NULL);
        ports_allocate(manager, service);
    }
    set_status(manager, service,
               starts_rollback ? "rollback_started"
               : back          ? "rollback_paused"
                               : "paused",
               message, NULL);
    updater_forget(manager, service);
    return true;
}

void updater_start(Manager *manager, json_t *service)
{
    set_status(manager, service, "updating", json_string("update in progress"), "StartedAt");
}

void updater_complete(Manager *manager, json_t *service)
{
    bool back = is_rolling_back(service);
    set_status(manager, service, back ? "rollback_completed" : "completed",
               json_string(back ? "rollback completed" : "update completed"), "CompletedAt");
    updater_forget(manager, service);
}
