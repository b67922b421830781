/* Making a manager, and loading a cluster into it. */
#include "swarm/manager/api/api.h"
#include "swarm/manager/api/normalize.h"
#include "swarm/manager/forecast.h"
#include "swarm/manager/orchestrator/updater.h"
#include "swarm/manager/task_store.h"

Manager *manager_new(const ManagerHooks *hooks)
{
    Manager *manager = g_new(Manager, 1);
    *manager = (Manager){
        .hooks = *hooks,
        .nodes = json_object(),
        .tasks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                       (GDestroyNotify)g_ptr_array_unref),
        .task_ids = g_hash_table_new(g_str_hash, g_str_equal),
        .changed = json_object(),
        .due = json_object(),
        .unplaced = json_object(),
    };
    for (Kind kind = 0; kind < KINDS; kind++)
        manager->objects[kind] = (Index){json_object(), json_object()};
    return manager;
}

void manager_free(Manager *manager)
{
    if (!manager)
        return;
    store_drop_indexes(manager);
    for (Kind kind = 0; kind < KINDS; kind++) {
        json_decref(manager->objects[kind].by_id);
        json_decref(manager->objects[kind].by_name);
    }
    json_decref(manager->nodes);
    json_decref(manager->changed);
    json_decref(manager->due);
    json_decref(manager->unplaced);
    g_hash_table_unref(manager->task_ids);
    g_hash_table_unref(manager->tasks);
    g_free(manager);
}

/* Normalized as a write would do it, so that only real changes show as differences. */
static json_t *load_spec(const Manager *manager, const json_t *found)
{
    json_t *spec = normalize_service(manager->hooks.api, found, NULL, NULL);
    networks_resolve(manager, json_at(spec, PATH_NETWORKS), NULL);
    return spec;
}

static void load_tasks(Manager *manager, const json_t *tasks, const json_t *found,
                       const json_t *spec)
{
    JSON_EACH (task, tasks) {
        json_auto_t *own = NULL;
        if (!found || !task_has_template(task, json_at(found, "Spec.TaskTemplate"))) {
            json_auto_t *wrapped = json_pack("{sO?}", "TaskTemplate", json_at(task, "Spec"));
            own = load_spec(manager, wrapped);
        }
        /* The engine does not report a task's endpoint, so it is taken to be the service's. */
        task_load(manager, task, json_at(own ?: spec, "TaskTemplate"),
                  json_at(spec, "EndpointSpec"));
    }
    const char *id = json_text(json_array_get(tasks, 0), "ServiceID");
    tasks_sort(manager, id);
    /* An update does not continue while one of its tasks has no node. */
    EACH (Task, task, updater_in_progress(found) ? tasks_of(manager, id) : NULL)
        task->replaces = task->state == TASK_PENDING;
}

void manager_load(Manager *manager, const Snapshot *snapshot)
{
    JSON_EACH (node, snapshot->nodes)
        json_object_set_new(manager->nodes, object_id(node), json_copy(node));
    store_drop_indexes(manager);
    for (Kind kind = 0; kind < KIND_SERVICE; kind++)
        JSON_EACH_MEMBER (name, object, snapshot->objects[kind])
            store_put(manager, kind, json_copy(object));

    json_auto_t *originals = json_object();
    JSON_EACH_MEMBER (name, found, snapshot->objects[KIND_SERVICE]) {
        json_t *service = json_copy(found);
        json_put(service, "Spec", load_spec(manager, json_at(found, "Spec")));
        if (json_at(found, "PreviousSpec"))
            json_put(service, "PreviousSpec", load_spec(manager, json_at(found, "PreviousSpec")));
        store_put(manager, KIND_SERVICE, service);
        json_object_set(originals, object_id(found), found);
    }
    JSON_EACH_MEMBER (id, tasks, snapshot->tasks)
        load_tasks(manager, tasks, json_object_get(originals, id),
                   json_at(store_get(manager, KIND_SERVICE, id), "Spec"));
}

const char *manager_assume_service(Manager *manager, const char *id, const json_t *spec)
{
    g_autofree char *new_id = manager->hooks.new_id(manager->hooks.data);
    json_t *service =
        json_copy(store_get(manager, KIND_SERVICE, id)) ?: json_pack("{ss}", "ID", new_id);
    json_put(service, "Spec", load_spec(manager, spec));
    json_put(service, "UpdateStatus", NULL);
    if (service_is_job(spec))
        json_put(service, "JobStatus",
                 json_pack("{s{sI}}", "JobIteration", "Index",
                           (json_int_t)json_int(service, "JobStatus.JobIteration.Index") + 1));
    store_put(manager, KIND_SERVICE, service);
    return object_id(service);
}
