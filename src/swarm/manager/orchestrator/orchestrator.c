/*
 * Brings a service's tasks to what its spec says, slot by slot.
 *
 * A pass keeps nothing: all that it needs is in the tasks. With instant agents, one pass carries a
 * whole update through; with real ones, each report from an agent lets the next pass go further,
 * and so does each delay that runs out.
 */
#include "base/units.h"
#include "swarm/manager/orchestrator/slots.h"
#include "swarm/manager/orchestrator/updater.h"
#include "swarm/manager/scheduler/scheduler.h"
#include "swarm/manager/task_store.h"
#include "swarm/spec/canary_spec.h"

typedef struct {
    Manager *manager;
    json_t *service;
    const json_t *spec, *template;
    bool is_job, starts_first, paused;
    bool real_agents;    /* agents and delays are real, not instant */
    int64_t wake;        /* when the earliest delay ends */
    Demand *demand;      /* made for the first task that needs a node */
    int64_t parallelism; /* how many slots an update, or a job, may have under way */
    int64_t in_progress;
    int64_t kept; /* the outdated slots that a canary's delay keeps; instant agents skip delays */
    int64_t allowed; /* how many more slots may be updated, if it keeps any */
    bool full;       /* no node had room, and no task has stopped since */
    bool updates;    /* a slot is, or has yet to be, updated */
    bool acted;
} Pass;

static void set_desired(Pass *pass, Task *task, TaskState desired)
{
    if (task->desired >= desired)
        return;
    task_set_desired(pass->manager, task, desired);
    pass->full &= desired < TASK_SHUTDOWN;
    pass->acted = true;
}

static bool waits_until(Pass *pass, int64_t time)
{
    bool waits = pass->real_agents && store_clock(pass->manager) < time;
    if (waits)
        pass->wake = MIN(pass->wake, time);
    return waits;
}

static void note_unplaced(const Pass *pass, Task *task)
{
    if (!pass->real_agents)
        return;
    const Capacity *capacity = pass->demand->capacity;
    g_autoptr(GString) text = g_string_new("no suitable node");
    for (guint node_index = 0; node_index < capacity->size; node_index++) {
        if (task->node_id && node_index != capacity_node_index(capacity, task->node_id))
            continue;
        const NodeRejection rejection = demand_explain(pass->demand, node_index);
        g_autofree char *reason = rejection.reason;
        if (reason)
            g_string_append_printf(text, " (%s: %s %s)", rejection.phrase,
                                   json_text(capacity->nodes[node_index], "Description.Hostname"),
                                   reason);
    }
    task_set_report(pass->manager, task, json_pack("{s{ss}}", "Status", "Err", text->str));
    json_object_set(pass->manager->unplaced, task->service_id, json_true());
}

static void place(Pass *pass, Task *task)
{
    if (task->state > TASK_PENDING || (pass->full && !task->node_id && !pass->real_agents))
        return;
    if (!pass->demand)
        pass->demand = demand_new(pass->manager, pass->service);
    const Capacity *capacity = pass->demand->capacity;
    guint node_index = task->node_id ? capacity_node_index(capacity, task->node_id)
                                     : demand_choose(pass->demand, 0);
    pass->full = node_index == NO_NODE;
    if (pass->full || !demand_room(pass->demand, node_index)) {
        note_unplaced(pass, task);
        return;
    }
    task_assign(pass->manager, task, object_id(capacity->nodes[node_index]));
    pass->acted = true;
}

static bool has_lost_node(const Pass *pass, const Task *task)
{
    const Capacity *capacity = capacity_of(pass->manager);
    guint node_index = capacity_node_index(capacity, task->node_id);
    if (node_index != NO_NODE && capacity->active[node_index])
        return false;
    const json_t *node = node_index == NO_NODE ? NULL : capacity->nodes[node_index];
    return task->node_id && (!node || node_loses_tasks(node));
}

/* Whether a slot whose newest task has ended, or was told to, gets another of the same. */
static bool restarts(const Pass *pass, const Slot *slot)
{
    const Task *last = slot_newest(slot);
    const json_t *policy = json_at(last->template, "RestartPolicy");
    if (json_text_is(policy, "Condition", "none") ||
        (last->state == TASK_COMPLETE && service_runs_once(pass->spec)))
        return false;
    int64_t attempts = 0, max_attempts = json_int(policy, "MaxAttempts");
    /* Swarm did not replace this task, so the attempts are used up, even if old tasks are gone. */
    if (max_attempts && last->found && last->state != TASK_SHUTDOWN &&
        last->state != TASK_ORPHANED && json_text_is(last->found, "DesiredState", "shutdown"))
        return false;
    int64_t window = pass->real_agents ? in_microseconds(json_int(policy, "Window")) : 0;
    /* A task was an attempt if the one before it had the same spec. */
    for (guint i = slot->tasks->len - 1; i > 0 && attempts < max_attempts; i--, attempts++) {
        const Task *task = slot->tasks->pdata[i];
        if (task_is_dirty(pass->manager, slot->tasks->pdata[i - 1], pass->service) ||
            (window && task->created <= (last->ended ?: last->updated) - window))
            break;
    }
    return !max_attempts || attempts < max_attempts;
}

/* There is no delay after a task that did not end by itself, as on a node that is drained. */
static int64_t restart_time(const Task *last)
{
    const json_t *delay = json_at(last->template, "RestartPolicy.Delay");
    if (last->state <= TASK_RUNNING || last->state == TASK_SHUTDOWN)
        return 0;
    return last->ended + in_microseconds(delay ? json_integer_value(delay) : DEFAULT_RESTART_DELAY);
}

static bool is_in_progress(const Pass *pass, const Task *task)
{
    return task && task_is_live(task) &&
           (pass->is_job || (task->replaces && task->state < TASK_RUNNING)) &&
           !task_is_dirty(pass->manager, task, pass->service);
}

/* Gives the slot a new task if it needs one, and the parallelism allows it. */
static void add_task_if_needed(Pass *pass, Slot *slot)
{
    const Task *last = slot_newest(slot);
    bool dirty = last && task_is_dirty(pass->manager, last, pass->service);
    /* An outdated task that has ended gets the new spec at once, ahead of the update. */
    bool restart =
        last && !task_is_live(last) &&
        (!dirty || ((pass->real_agents || pass->paused || pass->kept) && !pass->is_job)) &&
        restarts(pass, slot);
    bool update = dirty && !pass->paused;
    if (last && !restart && !update)
        return;
    /* One that is rejected before it may start would otherwise be replaced without end. */
    if (restart && !dirty && waits_until(pass, last->not_before))
        return;
    pass->updates |= update && !pass->is_job;
    if (((update && !restart) || pass->is_job) && pass->in_progress >= pass->parallelism)
        return;
    if (update && !restart && pass->kept && pass->allowed-- <= 0)
        return;
    Task *task = task_add(pass->manager, pass->service, slot->number, slot->node_id);
    task->replaces = update;
    task->not_before = restart && !dirty ? restart_time(last) : 0;
    g_ptr_array_add(slot->tasks, task);
    pass->acted = true;
}

/* Stops the tasks before the newest, and returns whether they have all ended or lost their node. */
static bool stop_older(Pass *pass, const Slot *slot)
{
    bool gone = true;
    EACH (Task, task, slot->tasks)
        if (task != slot_newest(slot) && task->state <= TASK_RUNNING) {
            set_desired(pass, task, TASK_SHUTDOWN);
            gone &= task->state > TASK_RUNNING || has_lost_node(pass, task);
        }
    return gone;
}

static void advance(Pass *pass, Slot *slot)
{
    const Task *last = slot_newest(slot);
    /* The usual case: the slot's task is running, with the current spec. */
    if (last && last->state == TASK_RUNNING && last->desired == TASK_RUNNING &&
        last->template == pass->template) {
        stop_older(pass, slot);
        return;
    }
    pass->in_progress -= is_in_progress(pass, last);
    add_task_if_needed(pass, slot);
    Task *task = slot_newest(slot);
    if (!task || !task_is_live(task) || task_is_dirty(pass->manager, task, pass->service))
        return;

    if ((pass->starts_first || stop_older(pass, slot)) && !waits_until(pass, task->not_before))
        set_desired(pass, task, pass->is_job ? TASK_COMPLETE : TASK_RUNNING);
    place(pass, task);
    if (task->state == TASK_RUNNING)
        stop_older(pass, slot);
    pass->in_progress += is_in_progress(pass, task);
}

/* Shuts down the tasks that have ended, and removes those beyond the history limit. */
static void clean_up_history(Pass *pass, const Slot *slot)
{
    int64_t attempts = json_int(pass->template, "RestartPolicy.MaxAttempts");
    int64_t excess = (int64_t)slot->tasks->len - 1 - MAX(TASK_HISTORY - 1, attempts);
    EACH (Task, task, pass->real_agents ? slot->tasks : NULL) {
        if (task->state <= TASK_RUNNING)
            continue;
        if (task_index < excess && (pass->is_job || !task->replaces))
            set_desired(pass, task, TASK_REMOVE);
        else if (!pass->is_job || task->state != TASK_COMPLETE)
            set_desired(pass, task, TASK_SHUTDOWN);
    }
}

static void note_progress(Pass *pass, const UpdateProgress *progress)
{
    bool busy = pass->updates || pass->in_progress;
    if (pass->is_job || pass->paused || busy == updater_in_progress(pass->service))
        return;
    if (busy)
        updater_start(pass->manager, pass->service);
    else if (!waits_until(pass, progress->monitored_until))
        updater_complete(pass->manager, pass->service);
    else
        return;
    pass->acted = true;
}

static int64_t count_outdated(const Pass *pass, const GPtrArray *slots)
{
    int64_t count = 0;
    EACH (const Slot, slot, slots)
        count += slot->tasks->len && task_is_dirty(pass->manager, slot_newest(slot), pass->service);
    return count;
}

static void run(Pass *pass)
{
    g_autoptr(GPtrArray) surplus = g_ptr_array_new();
    g_autoptr(GPtrArray) slots = slots_of(pass->manager, pass->service, surplus);
    const UpdateProgress progress = updater_progress(pass->manager, pass->service);
    if (progress.failures && updater_handle_failures(pass->manager, pass->service, &progress,
                                                     count_outdated(pass, slots))) {
        pass->acted = true;
        return;
    }
    pass->in_progress = progress.delayed;
    pass->wake = progress.next_delay_end;
    pass->allowed = pass->kept ? count_outdated(pass, slots) - pass->kept : 0;

    EACH (Task, task, surplus)
        set_desired(pass, task, service_is_global(pass->spec) ? TASK_SHUTDOWN : TASK_REMOVE);
    EACH (const Slot, slot, slots) {
        EACH (Task, task, slot->tasks)
            if (task_is_live(task) &&
                (has_lost_node(pass, task) ||
                 (pass->is_job && task_is_dirty(pass->manager, task, pass->service))))
                set_desired(pass, task, TASK_SHUTDOWN);
        if (slot_prefer_running(pass->manager, slot, pass->service))
            task_promote(pass->manager, slot_newest(slot));
        pass->in_progress += is_in_progress(pass, slot_newest(slot));
    }
    /* New replicas come before the update of the old ones, which may then find less room. */
    EACH (Slot, slot, slots)
        if (!slot->tasks->len)
            advance(pass, slot);
    EACH (Slot, slot, slots) {
        advance(pass, slot);
        clean_up_history(pass, slot);
    }
    note_progress(pass, &progress);
    tasks_reap(pass->manager, object_id(pass->service));
}

static Pass pass_new(Manager *manager, json_t *service)
{
    const json_t *spec = json_at(service, "Spec");
    const json_t *rollout = updater_policy(service);
    Pass pass = {
        .manager = manager,
        .service = service,
        .spec = spec,
        .template = json_at(spec, "TaskTemplate"),
        .is_job = service_is_job(spec),
        .starts_first = json_text_is(rollout, "Order", "start-first"),
        .paused = updater_is_paused(service),
        .real_agents = !manager->hooks.instant_agents,
        .wake = NEVER,
        .kept = manager->hooks.instant_agents ? canary_kept(spec) : 0,
    };
    if (service_mode(spec) == MODE_REPLICATED_JOB)
        pass.parallelism = json_int(spec, "Mode.ReplicatedJob.MaxConcurrent");
    else if (pass.is_job || rollout)
        pass.parallelism = json_int(rollout, "Parallelism") ?: INT64_MAX;
    else
        pass.parallelism = 1;
    return pass;
}

bool manager_orchestrate(Manager *manager, const char *service_id)
{
    json_t *service = store_get(manager, KIND_SERVICE, service_id);
    if (!service)
        return false;
    g_autoptr(Demand) demand = NULL;
    for (bool acted = false;; acted = true) {
        Pass pass = pass_new(manager, service);
        pass.demand = demand;
        run(&pass);
        demand = pass.demand;
        if (json_at(service, "Spec") != pass.spec) /* it was rolled back */
            g_clear_pointer(&demand, demand_free);
        if (!pass.acted) {
            store_set_due(manager, service_id, pass.wake);
            return acted;
        }
    }
}
