#include "swarm/manager/census.h"

#include "swarm/manager/feasibility.h"
#include "swarm/manager/orchestrator/slots.h"
#include "swarm/manager/orchestrator/updater.h"
#include "swarm/manager/scheduler/scheduler.h"
#include "swarm/manager/task_store.h"
#include "swarm/spec/canary_spec.h"

struct Census {
    const Snapshot *snapshot;
    Manager *manager; /* it shares the snapshot's objects, and so is never written to */
    enum { ROOM_NOT_ASKED, ROOM_EXPECTED, ROOM_NOT_EXPECTED } room;
};

Census *census_new(const Snapshot *snapshot)
{
    Census *census = g_new(Census, 1);
    *census = (Census){snapshot, manager_new(&(ManagerHooks){snapshot->api})};
    JSON_EACH (node, snapshot->nodes)
        json_object_set(census->manager->nodes, object_id(node), node);
    return census;
}

void census_free(Census *census)
{
    if (!census)
        return;
    manager_free(census->manager);
    g_free(census);
}

const Snapshot *census_snapshot(const Census *census)
{
    return census->snapshot;
}

/* One engine has listed both specs, so they are compared as they are, but for the runtime. */
static void load(const Census *census, const json_t *service)
{
    const json_t *tasks = snapshot_tasks(census->snapshot, service);
    if (!tasks || tasks_of(census->manager, object_id(service)))
        return;
    json_t *template = json_at(service, "Spec.TaskTemplate");
    JSON_EACH (task, tasks) {
        json_auto_t *own = NULL;
        if (!task_has_template(task, template)) {
            own = json_object();
            json_object_update(own, json_at(task, "Spec"));
            json_put(own, "Runtime", json_incref(json_at(template, "Runtime")));
            /* Swarm does not run a finished task again when its node is removed. */
            if (!task_is_alive(task) &&
                !json_object_get(census->manager->nodes, json_text(task, "NodeID")))
                json_put(own, "Placement", json_incref(json_at(template, "Placement")));
        }
        task_load(census->manager, task, own ?: template, json_at(service, "Spec.EndpointSpec"));
    }
    tasks_sort(census->manager, object_id(service));
    store_drop_indexes(census->manager);
}

/* One that was never placed, or whose node is down, stays in its last state for ever. */
static bool is_on_a_node(const Manager *manager, const Task *task)
{
    return task->state >= TASK_ASSIGNED && task->state <= TASK_RUNNING &&
           node_is_up(json_object_get(manager->nodes, task->node_id ?: ""));
}

/* One that was told to stop before it started never will. */
static bool may_run(const Manager *manager, const Task *task)
{
    return is_on_a_node(manager, task) && (task_is_live(task) || task->state >= TASK_STARTING);
}

static void count_task(CensusCounts *counts, const json_t *spec, const Task *task)
{
    if (task->state == TASK_COMPLETE && service_runs_once(spec))
        counts->completed++;
    else if (!task_is_live(task))
        counts->dead = task->found;
    else if (task->state == TASK_RUNNING && !service_is_job(spec))
        counts->running++;
    else if (task->state == TASK_PENDING && *json_text(task->found, "Status.Err"))
        counts->unplaced = task->found;
    else
        counts->starting = task->found;
}

/* Returns whether the slot has a task with the current spec. */
static bool count_slot(const Manager *manager, CensusCounts *counts, const json_t *service,
                       Slot *slot)
{
    const json_t *spec = json_at(service, "Spec");
    slot_prefer_running(manager, slot, service);
    const Task *newest = slot_newest(slot);
    json_t *history = json_array();
    bool current = true;
    for (guint i = slot->tasks->len; i-- > 0;) {
        const Task *task = slot->tasks->pdata[i];
        current = current && !task_is_dirty(manager, task, service);
        if (current)
            json_array_append(history, task->found);
        /* An update that meets a restart can leave two new tasks, and Swarm then stops neither. */
        if (!current || !task_is_live(task))
            counts->leaving += may_run(manager, task);
    }
    json_array_append_new(counts->histories, history);
    if (json_is_blank(history)) {
        counts->outdated += newest && !service_is_job(spec);
        return false;
    }
    count_task(counts, spec, newest);
    return true;
}

/* What a global service has outside its slots: a paused node's task, or a job that is done. */
static void count_kept(const Manager *manager, CensusCounts *counts, const json_t *service,
                       const GPtrArray *slots, const GPtrArray *surplus)
{
    const json_t *spec = json_at(service, "Spec");
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    EACH (const Slot, slot, slots)
        EACH (Task, task, slot->tasks)
            g_hash_table_add(counted, task);
    EACH (Task, task, service_is_job(spec) ? NULL : surplus)
        g_hash_table_add(counted, task);

    EACH (const Task, task, tasks_of(manager, object_id(service))) {
        bool kept = task_is_live(task) ? is_on_a_node(manager, task)
                                       : task->state == TASK_COMPLETE && service_runs_once(spec);
        if (!kept || g_hash_table_contains(counted, task))
            continue;
        if (task_is_dirty(manager, task, service)) {
            counts->held += task_is_live(task) && !service_is_job(spec);
        } else {
            counts->wanted++;
            count_task(counts, spec, task);
        }
    }
}

CensusCounts census_count(Census *census, const json_t *service)
{
    load(census, service);
    const Manager *manager = census->manager;
    const json_t *spec = json_at(service, "Spec");
    g_autoptr(GPtrArray) surplus = g_ptr_array_new();
    g_autoptr(GPtrArray) slots = slots_of(manager, service, surplus);
    CensusCounts counts = {.histories = json_array()};
    EACH (Slot, slot, slots) {
        bool given = count_slot(manager, &counts, service, slot);
        counts.wanted += given || service_mode(spec) != MODE_GLOBAL_JOB;
    }
    EACH (const Task, task, surplus)
        counts.leaving += may_run(manager, task);
    EACH (const Task, task, tasks_of(manager, object_id(service)))
        counts.leaving += task->desired == TASK_REMOVE && may_run(manager, task);

    if (service_is_global(spec)) {
        counts.nodes = slots->len;
        count_kept(manager, &counts, service, slots, surplus);
    } else {
        counts.wanted = service_task_count(spec, NULL);
    }
    return counts;
}

void census_counts_clear(CensusCounts *counts)
{
    json_decref(counts->histories);
}

bool census_is_outdated(Census *census, const json_t *service, const json_t *task)
{
    load(census, service);
    const Task *loaded = g_hash_table_lookup(census->manager->task_ids, object_id(task));
    return loaded && task_is_dirty(census->manager, loaded, service);
}

/* A paused or hanging update replaces nothing more, so its old tasks keep their room. */
static bool gives_up_room(Census *census, const json_t *service)
{
    g_auto(CensusCounts) counts = census_count(census, service);
    bool updates = updater_in_progress(service) && !counts.unplaced &&
                   counts.outdated > canary_kept(json_at(service, "Spec"));
    EACH (const Task, task, tasks_of(census->manager, object_id(service)))
        if (is_on_a_node(census->manager, task) &&
            (updates || !task_is_live(task) || service_is_job(json_at(service, "Spec"))))
            return true;
    return false;
}

static bool any_gives_up_room(Census *census)
{
    JSON_EACH_MEMBER (name, service, census->snapshot->objects[KIND_SERVICE])
        if (snapshot_tasks(census->snapshot, service) && gives_up_room(census, service))
            return true;
    /* The tasks of a service that was just removed. */
    return snapshot_has_stopping_tasks(census->snapshot);
}

bool census_expects_room(Census *census, const json_t *service)
{
    if (census->room == ROOM_NOT_ASKED)
        census->room = any_gives_up_room(census) ? ROOM_EXPECTED : ROOM_NOT_EXPECTED;
    g_autoptr(Demand) demand = demand_new(census->manager, service);
    for (guint node_index = 0; node_index < demand->capacity->size; node_index++)
        if (demand->suits[node_index] && demand->capacity->active[node_index])
            return census->room == ROOM_EXPECTED;
    return false;
}

int64_t census_reserve_moves(Census *census, const json_t *service)
{
    JSON_EACH_MEMBER (name, other, census->snapshot->objects[KIND_SERVICE])
        load(census, other);
    g_autoptr(Demand) demand = demand_new(census->manager, service);
    guint size = demand->capacity->size;
    /* All new tasks start before an old one stops, so those that leave free no room. */
    g_autofree int64_t *staying = g_memdup2(demand->own, size * sizeof *staying);
    for (int64_t moves = 0;; moves++) {
        guint to = demand_choose(demand, 0), from = 0;
        for (guint node_index = 0; node_index < size; node_index++)
            from = staying[node_index] > staying[from] ? node_index : from;
        if (to == NO_NODE || staying[from] - demand->own[to] < 2)
            return moves;
        staying[from]--;
        demand_reserve(demand, to, 1);
    }
}

json_t *census_node_rejections(Census *census, const json_t *service)
{
    load(census, service);
    return manager_node_rejections(census->manager, service);
}
