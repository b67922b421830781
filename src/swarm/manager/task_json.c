#include "swarm/manager/task_json.h"

#include "swarm/manager/task_store.h"

#include <inttypes.h>

static const char *const state_messages[TASK_STATES] = {
    [TASK_NEW] = "created",
    [TASK_PENDING] = "pending task scheduling",
    [TASK_ASSIGNED] = "scheduler assigned task to node",
    [TASK_ACCEPTED] = "accepted",
    [TASK_PREPARING] = "preparing",
    [TASK_READY] = "prepared",
    [TASK_STARTING] = "starting",
    [TASK_RUNNING] = "started",
    [TASK_COMPLETE] = "finished",
    [TASK_SHUTDOWN] = "shutdown",
    [TASK_FAILED] = "started",
    [TASK_REJECTED] = "preparing",
    [TASK_REMOVE] = "remove",
    [TASK_ORPHANED] = "orphaned",
};

/* The numbers of a record, by their paths in it. */
static const struct {
    const char *path;
    size_t offset;
} numbers[] = {
    {"Version.Index", offsetof(Task, version)},
    {"Rank", offsetof(Task, rank)},
    {"Slot", offsetof(Task, slot)},
    {"Iteration", offsetof(Task, iteration)},
    {"Created", offsetof(Task, created)},
    {"Updated", offsetof(Task, updated)},
    {"NotBefore", offsetof(Task, not_before)},
    {"Started", offsetof(Task, started)},
    {"Ended", offsetof(Task, ended)},
};

static json_t *describe_made(const Task *task)
{
    json_t *status = json_pack("{so*sss{}}", "Timestamp", store_time(task->updated), "Message",
                               state_messages[task->state], "PortStatus");
    json_object_update(status, json_at(task->report, "Status"));
    return json_pack("{sss{sI}so*so*sssosO*}", "ID", task->id, "Version", "Index",
                     (json_int_t)task->version, "CreatedAt", store_time(task->created), "UpdatedAt",
                     store_time(task->updated), "ServiceID", task->service_id, "Status", status,
                     "NetworksAttachments", json_at(task->report, "NetworksAttachments"));
}

json_t *task_to_json(const Manager *manager, const Task *task)
{
    const json_t *service = store_get(manager, KIND_SERVICE, task->service_id);
    const json_t *spec = json_at(service, "Spec") ?: task->spec;
    const char *name = json_text(spec, "Name");
    json_t *object = json_deep_copy(task->found) ?: describe_made(task);
    json_put(object, "Name",
             service_is_global(spec)
                 ? json_sprintf("%s.%s.%s", name, task->node_id ?: "", task->id)
                 : json_sprintf("%s.%" PRId64 ".%s", name, task->slot, task->id));
    json_put(object, "Labels", json_incref(json_at(spec, "Labels")));
    json_put(object, "Spec", json_incref(task->template));
    json_put(object, "Slot", task->slot ? json_integer(task->slot) : NULL);
    json_put(object, "NodeID", json_string(task->node_id));
    json_put(object, "Status.State", json_string(task_state_name(task->state)));
    json_put(object, "DesiredState", json_string(task_state_name(task->desired)));
    if (service_is_job(spec))
        json_put(object, "JobIteration.Index", json_integer(task->iteration));
    return object;
}

json_t *tasks_to_json(const Manager *manager)
{
    json_t *list = json_array();
    GHashTableIter services;
    g_hash_table_iter_init(&services, manager->tasks);
    for (void *tasks; g_hash_table_iter_next(&services, NULL, &tasks);)
        EACH (const Task, task, tasks)
            json_array_append_new(list, task_to_json(manager, task));
    return list;
}

json_t *task_to_record(const Task *task)
{
    json_t *record =
        json_pack("{ssssss*sssssbsOsO*}", "ID", task->id, "ServiceID", task->service_id, "NodeID",
                  task->node_id, "State", task_state_name(task->state), "DesiredState",
                  task_state_name(task->desired), "Replaces", task->replaces, "Spec", task->spec,
                  "Report", task->report);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        json_put(record, numbers[i].path,
                 json_integer(G_STRUCT_MEMBER(int64_t, task, numbers[i].offset)));
    return record;
}

bool task_from_record(Manager *manager, const json_t *record)
{
    TaskState state = task_state_parse(json_text(record, "State"));
    TaskState desired = task_state_parse(json_text(record, "DesiredState"));
    if (state == TASK_STATES || desired == TASK_STATES || !json_at(record, "Spec.TaskTemplate"))
        return false;
    Task task = {
        .id = g_strdup(object_id(record)),
        .service_id = g_strdup(json_text(record, "ServiceID")),
        .node_id = g_strdup(json_text_or(record, "NodeID", NULL)),
        .state = state,
        .desired = desired,
        .spec = json_incref(json_at(record, "Spec")),
        .template = json_incref(json_at(record, "Spec.TaskTemplate")),
        .endpoint = json_incref(json_at(record, "Spec.EndpointSpec")),
        .report = json_incref(json_at(record, "Report")),
        .replaces = json_flag(record, "Replaces"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        G_STRUCT_MEMBER(int64_t, &task, numbers[i].offset) = json_int(record, numbers[i].path);
    task_insert(manager, &task);
    return true;
}
