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

typedef struct {
    Manager *manager;
    json_t *service;
    const json_t *spec, *template;
    bool is_job, starts_first, paused;
    bool real;       /* its agents are, and so is time */
    int64_t wake;    /* when the first thing that it waits for comes */
    Demand *demand;  /* made for the first task that needs a node */
    int64_t at_once; /* how many slots an update, or a job, may have under way */
    int64_t under_way;
    bool full;    /* no node had room, and no task has stopped since */
    bool updates; /* a slot is, or has yet to be, updated */
    bool acted;
} Pass;

static void tell(Pass *pass, Task *task, TaskState desired)
{
    if (task->desired >= desired)
        return;
    task_tell(pass->manager, task, desired);
    pass->full &= desired < TASK_SHUTDOWN;
    pass->acted = true;
}

static bool waits_until(Pass *pass, int64_t time)
{
    bool waits = pass->real && store_clock(pass->manager) < time;
    if (waits)
        pass->wake = MIN(pass->wake, time);
    return waits;
}

static void note_unplaced(const Pass *pass, Task *task)
{
    if (!pass->real)
        return;
    const Capacity *capacity = pass->demand->capacity;
    g_autoptr(GString) text = g_string_new("no suitable node");
    for (guint node_index = 0; node_index < capacity->size; node_index++) {
        if (task->node_id && node_index != capacity_node_index(capacity, task->node_id))
            continue;
        const Obstacle obstacle = demand_explain(pass->demand, node_index);
        g_autofree char *reason = obstacle.reason;
        if (reason)
            g_string_append_printf(text, " (%s: %s %s)", obstacle.phrase,
                                   json_text(capacity->nodes[node_index], "Description.Hostname"),
                                   reason);
    }
    task_set_report(pass->manager, task, json_pack("{s{ss}}", "Status", "Err", text->str));
    json_object_set(pass->manager->unplaced, task->service_id, json_true());
}

static void place(Pass *pass, Task *task)
{
    if (task->state > TASK_PENDING || (pass->full && !task->node_id && !pass->real))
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
    int64_t attempts = 0, most = json_int(policy, "MaxAttempts");
    /* Swarm forgets old tasks, but it had counted them when it left this one with no successor. */
    if (most && last->found && last->state != TASK_SHUTDOWN && last->state != TASK_ORPHANED &&
        json_text_is(last->found, "DesiredState", "shutdown"))
        return false;
    int64_t window = pass->real ? in_microseconds(json_int(policy, "Window")) : 0;
    /* A task was an attempt if the one before it had the same spec. */
    for (guint i = slot->tasks->len - 1; i > 0 && attempts < most; i--, attempts++) {
        const Task *task = slot->tasks->pdata[i];
        if (task_is_dirty(pass->manager, slot->tasks->pdata[i - 1], pass->service) ||
            (window && task->created <= (last->ended ?: last->updated) - window))
            break;
    }
    return !most || attempts < most;
}

/* There is none after a task that did not end by itself, as on a node that is drained. */
static int64_t restart_time(const Task *last)
{
    const json_t *delay = json_at(last->template, "RestartPolicy.Delay");
    if (last->state <= TASK_RUNNING || last->state == TASK_SHUTDOWN)
        return 0;
    return last->ended + in_microseconds(delay ? json_integer_value(delay) : DEFAULT_RESTART_DELAY);
}

static bool is_under_way(const Pass *pass, const Task *task)
{
    return task && task_is_live(task) &&
           (pass->is_job || (task->replaces && task->state < TASK_RUNNING)) &&
           !task_is_dirty(pass->manager, task, pass->service);
}

/* Gives the slot a new task if it needs one, and its turn has come. */
static void renew(Pass *pass, Slot *slot)
{
    const Task *last = slot_newest(slot);
    bool dirty = last && task_is_dirty(pass->manager, last, pass->service);
    /* An outdated task that has ended does not wait for its turn: it gets the new spec at once. */
    bool restart = last && !task_is_live(last) &&
                   (!dirty || ((pass->real || pass->paused) && !pass->is_job)) &&
                   restarts(pass, slot);
    bool update = dirty && !pass->paused;
    if (last && !restart && !update)
        return;
    /* One that is rejected before it may start would otherwise be replaced without end. */
    if (restart && !dirty && waits_until(pass, last->not_before))
        return;
    pass->updates |= update && !pass->is_job;
    if (((update && !restart) || pass->is_job) && pass->under_way >= pass->at_once)
        return;
    Task *task = task_add(pass->manager, pass->service, slot->number, slot->node_id);
    task->replaces = update;
    task->not_before = restart && !dirty ? restart_time(last) : 0;
    g_ptr_array_add(slot->tasks, task);
    pass->acted = true;
}

/* Stops the tasks before the newest, and returns whether they are out of its way. */
static bool stop_older(Pass *pass, const Slot *slot)
{
    bool gone = true;
    EACH (Task, task, slot->tasks)
        if (task != slot_newest(slot) && task->state <= TASK_RUNNING) {
            tell(pass, task, TASK_SHUTDOWN);
            gone &= task->state > TASK_RUNNING || has_lost_node(pass, task);
        }
    return gone;
}

static void advance(Pass *pass, Slot *slot)
{
    const Task *last = slot_newest(slot);
    /* Nearly every slot of nearly every pass: its task runs, with the very spec in force. */
    if (last && last->state == TASK_RUNNING && last->desired == TASK_RUNNING &&
        last->template == pass->template) {
        stop_older(pass, slot);
        return;
    }
    pass->under_way -= is_under_way(pass, last);
    renew(pass, slot);
    Task *task = slot_newest(slot);
    if (!task || !task_is_live(task) || task_is_dirty(pass->manager, task, pass->service))
        return;

    if ((pass->starts_first || stop_older(pass, slot)) && !waits_until(pass, task->not_before))
        tell(pass, task, pass->is_job ? TASK_COMPLETE : TASK_RUNNING);
    place(pass, task);
    if (task->state == TASK_RUNNING)
        stop_older(pass, slot);
    pass->under_way += is_under_way(pass, task);
}

/* Lets go of the tasks that have ended, and forgets those that nothing needs to count. */
static void tidy(Pass *pass, const Slot *slot)
{
    int64_t attempts = json_int(pass->template, "RestartPolicy.MaxAttempts");
    int64_t beyond = (int64_t)slot->tasks->len - 1 - MAX(TASK_HISTORY - 1, attempts);
    EACH (Task, task, pass->real ? slot->tasks : NULL) {
        if (task->state <= TASK_RUNNING)
            continue;
        if (task_index < beyond && (pass->is_job || !task->replaces))
            tell(pass, task, TASK_REMOVE);
        else if (!pass->is_job || task->state != TASK_COMPLETE)
            tell(pass, task, TASK_SHUTDOWN);
    }
}

static void note_progress(Pass *pass, const UpdateProgress *progress)
{
    bool busy = pass->updates || pass->under_way;
    if (pass->is_job || pass->paused || busy == updater_is_moving(pass->service))
        return;
    if (busy)
        updater_start(pass->manager, pass->service);
    else if (!waits_until(pass, progress->watched_until))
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
    if (progress.failures &&
        updater_judge(pass->manager, pass->service, &progress, count_outdated(pass, slots))) {
        pass->acted = true;
        return;
    }
    pass->under_way = progress.resting;
    pass->wake = progress.next_turn;

    EACH (Task, task, surplus)
        tell(pass, task, service_is_global(pass->spec) ? TASK_SHUTDOWN : TASK_REMOVE);
    EACH (const Slot, slot, slots) {
        EACH (Task, task, slot->tasks)
            if (task_is_live(task) &&
                (has_lost_node(pass, task) ||
                 (pass->is_job && task_is_dirty(pass->manager, task, pass->service))))
                tell(pass, task, TASK_SHUTDOWN);
        if (slot_prefer_survivor(pass->manager, slot, pass->service))
            task_promote(pass->manager, slot_newest(slot));
        pass->under_way += is_under_way(pass, slot_newest(slot));
    }
    /* New replicas come before the update of the old ones, which may then find less room. */
    EACH (Slot, slot, slots)
        if (!slot->tasks->len)
            advance(pass, slot);
    EACH (Slot, slot, slots) {
        advance(pass, slot);
        tidy(pass, slot);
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
        .real = !manager->host.instant_agents,
        .wake = NEVER,
    };
    if (service_mode(spec) == MODE_REPLICATED_JOB)
        pass.at_once = json_int(spec, "Mode.ReplicatedJob.MaxConcurrent");
    else if (pass.is_job || rollout)
        pass.at_once = json_int(rollout, "Parallelism") ?: INT64_MAX;
    else
        pass.at_once = 1;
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
