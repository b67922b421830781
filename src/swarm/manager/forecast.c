#include "swarm/manager/forecast.h"

#include "swarm/manager/task.h"

#include <inttypes.h>

static bool is_placed(const Task *task)
{
    return task_is_live(task) && task->state >= TASK_ASSIGNED;
}

void manager_mark_tasks(Manager *manager)
{
    GHashTableIter tasks;
    g_hash_table_iter_init(&tasks, manager->task_ids);
    for (void *item; g_hash_table_iter_next(&tasks, NULL, &item);) {
        Task *task = item;
        task->mark = is_placed(task) ? MARK_PLACED : task_is_live(task) ? MARK_WAITING : MARK_ENDED;
    }
}

/* A global service's tasks have no slot but their node. */
static char *slot_key(const Task *task)
{
    return task->slot ? g_strdup_printf("%" PRId64, task->slot) : g_strdup(task->node_id ?: "");
}

static bool has_left(const Task *task)
{
    return task->mark == MARK_PLACED && !task_is_live(task) && task->state != TASK_COMPLETE;
}

static bool has_come(const Task *task)
{
    return (task->mark == MARK_NONE || task->mark == MARK_WAITING) &&
           (task_is_live(task) || task->state == TASK_COMPLETE);
}

GArray *manager_task_changes(const Manager *manager, const char *service_id)
{
    const GPtrArray *tasks = tasks_of(manager, service_id);
    bool is_job = service_is_job(json_at(store_get(manager, KIND_SERVICE, service_id), "Spec"));
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(TaskChange));
    /* By slot: the index of the change that emptied it, plus one; and the last task to end. */
    g_autoptr(GHashTable) emptied = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) ended = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (Task, task, tasks) {
        if (task->mark == MARK_ENDED)
            g_hash_table_insert(ended, slot_key(task), task);
        if (!has_left(task))
            continue;
        g_array_append_vals(changes, &(TaskChange){.from = task->node_id}, 1);
        /* A job's new run does not take the place of the old one. */
        if (!is_job)
            g_hash_table_insert(emptied, slot_key(task), GUINT_TO_POINTER(changes->len));
    }

    EACH (const Task, task, tasks) {
        if (!has_come(task))
            continue;
        g_autofree char *key = slot_key(task);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(emptied, key));
        const Task *last = g_hash_table_lookup(ended, key);
        g_hash_table_remove(emptied, key);
        if (!place) {
            bool reruns = task->mark == MARK_NONE && last && last->state != TASK_SHUTDOWN;
            place = g_array_append_vals(changes, &(TaskChange){.reruns = reruns}, 1)->len;
        }
        TaskChange *change = &g_array_index(changes, TaskChange, place - 1);
        change->pending = task->state < TASK_ASSIGNED;
        change->to = change->pending ? NULL : task->node_id;
    }
    return changes;
}

int64_t manager_count_placed(const Manager *manager, const char *service_id)
{
    int64_t count = 0;
    EACH (const Task, task, tasks_of(manager, service_id))
        count += is_placed(task);
    return count;
}
