#include "swarm/manager/task_store.h"

#include "swarm/manager/capacity.h"

static void task_free(void *data)
{
    Task *task = data;
    g_free(task->id);
    g_free(task->service_id);
    g_free(task->node_id);
    json_decref(task->template);
    json_decref(task->endpoint);
    json_decref(task->found);
    json_decref(task->spec);
    json_decref(task->report);
    g_free(task);
}

Task *task_insert(Manager *manager, const Task *made)
{
    Task *task = g_memdup2(made, sizeof *made);
    if (!tasks_of(manager, task->service_id))
        g_hash_table_insert(manager->tasks, g_strdup(task->service_id),
                            g_ptr_array_new_with_free_func(task_free));
    g_ptr_array_add(tasks_of(manager, task->service_id), task);
    g_hash_table_replace(manager->task_ids, task->id, task);
    return task;
}

void task_touch(Manager *manager, Task *task)
{
    if (manager->hooks.instant_agents)
        return;
    task->version = ++manager->version;
    task->updated = store_clock(manager);
    store_note_change(manager, task->id, task->service_id);
}

void task_set_report(Manager *manager, Task *task, json_t *report)
{
    json_auto_t *old = task->report;
    task->report = report;
    if (!json_same(old, report))
        task_touch(manager, task);
}

void task_promote(Manager *manager, Task *task)
{
    GPtrArray *tasks = tasks_of(manager, task->service_id);
    guint index = 0;
    g_ptr_array_find(tasks, task, &index);
    g_ptr_array_add(tasks, g_ptr_array_steal_index(tasks, index));
    task_touch(manager, task);
    task->rank = task->version;
}

Task *task_add(Manager *manager, const json_t *service, int64_t slot, const char *node_id)
{
    Task task = {
        .id = manager->hooks.new_id(manager->hooks.data),
        .service_id = g_strdup(object_id(service)),
        .node_id = g_strdup(node_id),
        .slot = slot,
        .iteration = json_int(service, "JobStatus.JobIteration.Index"),
        .created = store_clock(manager),
        .state = TASK_PENDING,
        .desired = TASK_READY,
        .template = json_incref(json_at(service, "Spec.TaskTemplate")),
        .endpoint = json_incref(json_at(service, "Spec.EndpointSpec")),
        .spec = json_incref(json_at(service, "Spec")),
    };
    task_touch(manager, &task);
    task.rank = task.version;
    return task_insert(manager, &task);
}

void task_load(Manager *manager, json_t *found, json_t *template, json_t *endpoint)
{
    TaskState state = task_state_parse(json_text(found, "Status.State"));
    TaskState desired = task_state_parse(json_text(found, "DesiredState"));
    /* Instant agents finish at once what the real agents have begun. */
    if (manager->hooks.instant_agents && state <= TASK_RUNNING && desired >= TASK_SHUTDOWN)
        state = TASK_SHUTDOWN;
    else if (manager->hooks.instant_agents && state >= TASK_ASSIGNED)
        state = MAX(state, MIN(desired, TASK_RUNNING));
    const Task task = {
        .id = g_strdup(object_id(found)),
        .service_id = g_strdup(json_text(found, "ServiceID")),
        .node_id = g_strdup(json_text_or(found, "NodeID", NULL)),
        .slot = json_int(found, "Slot"),
        .iteration = json_int(found, "JobIteration.Index"),
        .state = MIN(state, TASK_ORPHANED),
        .desired = MIN(desired, TASK_REMOVE),
        .template = json_incref(template),
        .endpoint = json_incref(endpoint),
        .found = json_incref(found),
    };
    task_insert(manager, &task);
}

/* In a slot, the task that is still wanted is the newest, whatever the managers' clocks said. */
static int compare_ages(const void *left, const void *right)
{
    const Task *a = *(Task *const *)left, *b = *(Task *const *)right;
    if (!a->found)
        return (a->rank > b->rank) - (a->rank < b->rank);
    return task_is_live(a) - task_is_live(b)
               ?: strcmp(json_text(a->found, "CreatedAt"), json_text(b->found, "CreatedAt"));
}

void tasks_sort(const Manager *manager, const char *service_id)
{
    if (tasks_of(manager, service_id))
        g_ptr_array_sort(tasks_of(manager, service_id), compare_ages);
}

static void change(Manager *manager, Task *task, TaskState state, TaskState desired)
{
    bool placed = state >= TASK_ASSIGNED, ended = state > TASK_RUNNING;
    if (!ended && desired >= TASK_SHUTDOWN && (!placed || manager->hooks.instant_agents))
        state = TASK_SHUTDOWN;
    else if (!ended && placed && manager->hooks.instant_agents)
        state = MAX(state, desired);
    if (state == task->state && desired == task->desired)
        return;

    capacity_count(manager->capacity, task, -1);
    task->state = state;
    task->desired = desired;
    capacity_count(manager->capacity, task, +1);

    task_touch(manager, task);
    if (state == TASK_RUNNING && !task->started)
        task->started = task->updated;
    if (state > TASK_RUNNING && !task->ended)
        task->ended = task->updated;
    if (!task_is_live(task))
        store_set_all_due(manager, manager->unplaced);
}

void task_assign(Manager *manager, Task *task, const char *node_id)
{
    if (!task->node_id)
        task->node_id = g_strdup(node_id);
    task_set_report(manager, task, NULL);
    change(manager, task, TASK_ASSIGNED, task->desired);
}

void task_set_desired(Manager *manager, Task *task, TaskState desired)
{
    change(manager, task, task->state, MAX(task->desired, desired));
}

void task_set_state(Manager *manager, Task *task, TaskState state)
{
    change(manager, task, state, task->desired);
}

bool manager_report_task(Manager *manager, const char *id, const char *name, json_t *report,
                         Refusal *refusal)
{
    Task *task = g_hash_table_lookup(manager->task_ids, id);
    TaskState state = task_state_parse(name);
    if (!task)
        return refuse(refusal, REFUSED_NOT_FOUND, "", "there is no task \"%s\"", id);
    if (state == TASK_STATES || state < task->state || task->state < TASK_ASSIGNED ||
        (task->state > TASK_RUNNING && state != task->state))
        return refuse_invalid(refusal, "", "a task that is %s cannot become \"%s\"",
                              task_state_name(task->state), name);
    task_set_report(manager, task, json_incref(report));
    task_set_state(manager, task, state);
    g_autofree char *service_id = g_strdup(task->service_id);
    tasks_reap(manager, service_id);
    return true;
}

void tasks_reap(Manager *manager, const char *service_id)
{
    GPtrArray *tasks = tasks_of(manager, service_id);
    if (!tasks)
        return;
    gsize count = 0;
    g_autofree Task **all = (Task **)g_ptr_array_steal(tasks, &count);
    for (gsize i = 0; i < count; i++) {
        if (all[i]->desired < TASK_REMOVE || all[i]->state <= TASK_RUNNING ||
            all[i]->mark == MARK_PLACED) {
            g_ptr_array_add(tasks, all[i]);
        } else {
            store_note_change(manager, all[i]->id, "");
            g_hash_table_remove(manager->task_ids, all[i]->id);
            task_free(all[i]);
        }
    }
    if (!tasks->len)
        g_hash_table_remove(manager->tasks, service_id);
}
