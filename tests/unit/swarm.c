#include "swarm.h"

#include "swarm/spec/service.h"

static char *new_id(void *data)
{
    Swarm *swarm = data;
    return g_strdup_printf("id%u", ++swarm->ids);
}

static int64_t now(void *data)
{
    return ((const Swarm *)data)->now;
}

static void set(json_t *object, const char *settings)
{
    json_auto_t *values = parse_json("{%s}", settings);
    JSON_EACH_MEMBER (key, value, values) {
        const char *prefix = g_str_has_prefix(key, "C.")   ? CONTAINER
                             : g_str_has_prefix(key, "T.") ? "TaskTemplate."
                                                           : "";
        g_autofree char *path = g_strconcat(prefix, key + (*prefix ? 2 : 0), NULL);
        json_put(object, path, json_incref(value));
    }
}

void swarm_node(Swarm *swarm, const char *id, const char *settings)
{
    json_auto_t *node = parse_json(
        "{'ID': '%s', 'Status': {'State': 'ready'}, 'Spec': {'Role': 'worker', 'Availability':"
        " 'active'}, 'Description': {'Hostname': '%s', 'Platform': {'OS': 'linux', 'Architecture':"
        " 'x86_64'}, 'Resources': {'NanoCPUs': 4000000000, 'MemoryBytes': 4294967296}}}",
        id, id);
    set(node, settings);
    manager_report_node(swarm->manager, node);
    swarm_orchestrate(swarm);
}

Swarm *swarm_new(ManagerHooks host, int nodes)
{
    Swarm *swarm = g_new0(Swarm, 1);
    host.new_id = new_id;
    host.now = now;
    host.data = swarm;
    *swarm =
        (Swarm){manager_new(&host), .now = G_USEC_PER_SEC, .host = host, .records = json_object()};
    swarm_create(swarm, KIND_NETWORK, "ingress", "'Ingress': true");
    for (int i = 1; i <= nodes; i++) {
        g_autofree char *id = g_strdup_printf("n%d", i);
        swarm_node(swarm, id, "");
    }
    return swarm;
}

void swarm_free(Swarm *swarm)
{
    manager_free(swarm->manager);
    json_decref(swarm->records);
    refusal_clear(&swarm->refusal);
    g_free(swarm);
}

void swarm_orchestrate(Swarm *swarm)
{
    if (!swarm->host.instant_agents) {
        manager_orchestrate_due(swarm->manager);
        return;
    }
    json_auto_t *services = manager_list(swarm->manager, "services", NULL, NULL);
    JSON_EACH (service, services)
        manager_orchestrate(swarm->manager, object_id(service));
}

void swarm_wait(Swarm *swarm, int seconds)
{
    swarm->now += (int64_t)seconds * G_USEC_PER_SEC;
    manager_orchestrate_due(swarm->manager);
}

void swarm_restart(Swarm *swarm)
{
    json_object_update_new(swarm->records, manager_take_changes(swarm->manager));
    json_auto_t *entries = json_array();
    JSON_EACH_MEMBER (id, entry, swarm->records)
        if (!json_is_null(entry))
            json_array_insert_new(entries, 0, json_deep_copy(entry));
    manager_free(swarm->manager);
    swarm->manager = manager_new(&swarm->host);
    g_assert_true(manager_restore(swarm->manager, entries, NULL));
    manager_orchestrate_due(swarm->manager);
}

static int conclude(Swarm *swarm, bool accepted)
{
    g_assert_true(accepted == !swarm->refusal.message);
    swarm_orchestrate(swarm);
    return accepted ? 200 : (int)swarm->refusal.status;
}

const json_t *swarm_find(const Swarm *swarm, Kind kind, const char *name)
{
    return manager_find(swarm->manager, kind, name, NULL);
}

int swarm_create(Swarm *swarm, Kind kind, const char *name, const char *settings)
{
    json_auto_t *spec = json_pack("{ss}", "Name", name);
    set(spec, kind == KIND_SERVICE   ? "'C.Image': 'app'"
              : kind == KIND_NETWORK ? ""
                                     : "'Data': 'YQ=='");
    set(spec, settings);
    refusal_clear(&swarm->refusal);
    return conclude(swarm, manager_create(swarm->manager, kind, spec, &swarm->refusal));
}

static int update(Swarm *swarm, Kind kind, const char *name, const char *settings, bool rollback)
{
    const json_t *found = swarm_find(swarm, kind, name);
    json_auto_t *spec = json_deep_copy(json_at(found, "Spec"));
    set(spec, settings);
    refusal_clear(&swarm->refusal);
    const Update request = {name, object_version(found), spec, rollback};
    return conclude(swarm, manager_update(swarm->manager, kind, &request, &swarm->refusal));
}

int swarm_update(Swarm *swarm, Kind kind, const char *name, const char *settings)
{
    return update(swarm, kind, name, settings, false);
}

int swarm_roll_back(Swarm *swarm, const char *name)
{
    return update(swarm, KIND_SERVICE, name, "", true);
}

int swarm_remove(Swarm *swarm, Kind kind, const char *name)
{
    refusal_clear(&swarm->refusal);
    return conclude(swarm, manager_remove(swarm->manager, kind, name, &swarm->refusal));
}

static json_t *list_tasks(const Swarm *swarm, const char *service)
{
    json_auto_t *filters = json_pack("{s[s]}", "service", service);
    return manager_list(swarm->manager, "tasks", filters, NULL);
}

char *swarm_tasks(const Swarm *swarm, const char *service)
{
    json_auto_t *tasks = list_tasks(swarm, service);
    GString *text = g_string_new(NULL);
    JSON_EACH (task, tasks)
        g_string_append_printf(text, "%s%s:%s", task_index ? " " : "",
                               json_text_or(task, "NodeID", "-"), json_text(task, "Status.State"));
    return g_string_free(text, FALSE);
}

bool swarm_report(Swarm *swarm, const char *service, size_t index, const char *state)
{
    json_auto_t *tasks = list_tasks(swarm, service);
    bool taken = manager_report_task(swarm->manager, object_id(json_array_get(tasks, index)), state,
                                     NULL, NULL);
    swarm_orchestrate(swarm);
    return taken;
}
