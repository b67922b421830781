/*
 * Brings a service's tasks to what its spec says, slot by slot.
 *
 * A pass keeps nothing: all that it needs is in the tasks. With instant agents, one pass carries a
 * whole update through; with real ones, each report from an agent lets the next pass go further.
 */
#include "manager/scheduler.h"
#include "manager/slots.h"

typedef struct {
    Manager *manager;
    json_t *service;
    const json_t *spec, *template;
    bool is_job, starts_first;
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

static void place(Pass *pass, Task *task)
{
    if (task->state > TASK_PENDING || (pass->full && !task->node_id))
        return;
    if (!pass->demand)
        pass->demand = demand_new(pass->manager, pass->service);
    const Ledger *ledger = pass->demand->ledger;
    guint seat =
        task->node_id ? ledger_seat(ledger, task->node_id) : demand_choose(pass->demand, 0);
    pass->full = seat == NO_SEAT;
    if (pass->full || !demand_room(pass->demand, seat))
        return;
    task_assign(pass->manager, task, object_id(ledger->nodes[seat]));
    pass->acted = true;
}

static bool has_lost_node(const Pass *pass, const Task *task)
{
    const Ledger *ledger = ledger_of(pass->manager);
    guint seat = ledger_seat(ledger, task->node_id);
    if (seat != NO_SEAT && ledger->active[seat])
        return false;
    const json_t *node = seat == NO_SEAT ? NULL : ledger->nodes[seat];
    return task->node_id && (!node || json_text_is(node, "Status.State", "down") ||
                             json_text_is(node, "Spec.Availability", "drain"));
}

/* Whether a slot whose newest task has ended, or was told to, gets another of the same. */
static bool restarts(const Pass *pass, const Slot *slot)
{
    const Task *last = slot_newest(slot);
    const json_t *policy = json_at(last->template, "RestartPolicy");
    if (json_text_is(policy, "Condition", "none") ||
        (last->state == TASK_COMPLETE && service_runs_once(pass->spec)))
        return false;
    int64_t attempts = -1, most = json_int(policy, "MaxAttempts");
    EACH (const Task, task, most ? slot->tasks : NULL)
        attempts += !task_is_dirty(pass->manager, task, pass->service);
    return attempts < most;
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
    if (last && !dirty && (task_is_live(last) || !restarts(pass, slot)))
        return;
    pass->updates |= dirty && !pass->is_job;
    if ((dirty || pass->is_job) && pass->under_way >= pass->at_once)
        return;
    Task *task = task_add(pass->manager, pass->service, slot->number, slot->node_id);
    task->replaces = dirty;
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

    if (pass->starts_first || stop_older(pass, slot))
        tell(pass, task, pass->is_job ? TASK_COMPLETE : TASK_RUNNING);
    place(pass, task);
    if (task->state == TASK_RUNNING)
        stop_older(pass, slot);
    pass->under_way += is_under_way(pass, task);
}

static void note_progress(Pass *pass)
{
    const char *state = json_text(pass->service, "UpdateStatus.State");
    bool back = g_str_equal(state, "rollback_started");
    bool moving = back || g_str_equal(state, "updating");
    if (moving == (pass->updates || pass->under_way) || pass->is_job)
        return;

    json_t *status = moving ? json_copy(json_at(pass->service, "UpdateStatus")) : json_object();
    json_put(status, "State",
             json_string(!moving ? "updating"
                         : back  ? "rollback_completed"
                                 : "completed"));
    json_put(status, "Message",
             json_string(!moving ? "update in progress"
                         : back  ? "rollback completed"
                                 : "update completed"));
    json_put(status, moving ? "CompletedAt" : "StartedAt", store_now(pass->manager));
    json_put(pass->service, "UpdateStatus", status);
    store_touch(pass->manager, pass->service);
    pass->acted = true;
}

static void run(Pass *pass)
{
    g_autoptr(GPtrArray) surplus = g_ptr_array_new();
    g_autoptr(GPtrArray) slots = slots_of(pass->manager, pass->service, surplus);
    EACH (Task, task, surplus)
        tell(pass, task, service_is_global(pass->spec) ? TASK_SHUTDOWN : TASK_REMOVE);
    EACH (const Slot, slot, slots) {
        EACH (Task, task, slot->tasks)
            if (task_is_live(task) &&
                (has_lost_node(pass, task) ||
                 (pass->is_job && task_is_dirty(pass->manager, task, pass->service))))
                tell(pass, task, TASK_SHUTDOWN);
        pass->under_way += is_under_way(pass, slot_newest(slot));
    }
    /* New replicas come before the update of the old ones, which may then find less room. */
    EACH (Slot, slot, slots)
        if (!slot->tasks->len)
            advance(pass, slot);
    EACH (Slot, slot, slots)
        advance(pass, slot);
    note_progress(pass);
    tasks_reap(pass->manager, object_id(pass->service));
}

static Pass pass_new(Manager *manager, json_t *service)
{
    const json_t *spec = json_at(service, "Spec");
    const char *state = json_text(service, "UpdateStatus.State");
    const json_t *rollout =
        json_at(spec, g_str_has_prefix(state, "rollback") ? "RollbackConfig" : "UpdateConfig");
    Pass pass = {manager,
                 service,
                 spec,
                 json_at(spec, "TaskTemplate"),
                 service_is_job(spec),
                 json_text_is(rollout, "Order", "start-first")};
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
    if (!service || g_str_has_suffix(json_text(service, "UpdateStatus.State"), "paused"))
        return false;
    g_autoptr(Demand) demand = NULL;
    for (bool acted = false;; acted = true) {
        Pass pass = pass_new(manager, service);
        pass.demand = demand;
        run(&pass);
        demand = pass.demand;
        if (!pass.acted)
            return acted;
    }
}
