#include "swarm/stack/node_status.h"

#include "base/units.h"
#include "swarm/spec/platform_list.h"
#include "swarm/spec/service.h"
#include "swarm/stack/service_status.h"

#define RESERVED "Spec.Resources.Reservations."

/* What one node holds. */
typedef struct {
    const json_t *node;
    json_t *tasks;
    uint64_t nano_cpus, memory; /* unsigned, as a task may reserve any amount */
} Load;

static void load_free(void *data)
{
    g_autofree Load *load = data;
    json_decref(load->tasks);
}

static void add_task(Load *load, const json_t *service, const json_t *task)
{
    const char *stack = object_label(service, LABEL_STACK);
    g_autofree char *title = task_title(service, task, load->node);
    json_array_append_new(load->tasks,
                          json_pack("{ssssss?ss}", "name", title, "service", object_name(service),
                                    "stack", *stack ? stack : NULL, "state",
                                    json_text(task, "Status.State")));
    load->nano_cpus += (uint64_t)json_int(task, RESERVED "NanoCPUs");
    load->memory += (uint64_t)json_int(task, RESERVED "MemoryBytes");
}

/* By node ID. As for the scheduler, a task that was told to stop counts until it has. */
static GHashTable *find_loads(const Snapshot *cluster, const StackChoice *choice)
{
    GHashTable *loads = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, load_free);
    JSON_EACH (node, cluster->nodes)
        g_hash_table_replace(loads, (char *)object_id(node),
                             g_memdup2(&(Load){node, json_array()}, sizeof(Load)));

    json_auto_t *names = json_sorted_keys(cluster->objects[KIND_SERVICE]);
    JSON_EACH (name, names) {
        const json_t *service = snapshot_find(cluster, KIND_SERVICE, json_string_value(name));
        if (!choice->others && !json_has_text(choice->names, object_label(service, LABEL_STACK)))
            continue;
        JSON_EACH (task, snapshot_tasks(cluster, service)) {
            Load *load = g_hash_table_lookup(loads, json_text(task, "NodeID"));
            if (load && task_is_placed(task))
                add_task(load, service, task);
        }
    }
    return loads;
}

/* A drained node may be switched off on purpose, but a manager still counts for the quorum. */
static bool node_is_healthy(const json_t *node)
{
    return !json_text_is(node, "ManagerStatus.Reachability", "unreachable") &&
           (json_text_is(node, "Status.State", "ready") ||
            json_text_is(node, "Spec.Availability", "drain"));
}

static json_t *cpus_of(uint64_t nano_cpus)
{
    return json_real((double)nano_cpus / (double)NANO_CPUS);
}

static json_t *node_status(const Load *load, bool has_all_tasks)
{
    const json_t *node = load->node, *resources = json_at(node, "Description.Resources");
    g_autofree char *platform = platform_of_node(node);
    json_t *status = json_pack(
        "{ssssssssssssss?sb}", "name", node_title(node), "id", object_id(node), "platform",
        platform, "role", json_text(node, "Spec.Role"), "state", json_text(node, "Status.State"),
        "availability", json_text(node, "Spec.Availability"), "reachability",
        json_text_or(node, "ManagerStatus.Reachability", NULL), "healthy", node_is_healthy(node));
    json_put(status, "cpus", cpus_of((uint64_t)json_int(resources, "NanoCPUs")));
    json_put(status, "memory_bytes", json_integer(json_int(resources, "MemoryBytes")));
    json_put(status, "reserved_cpus", has_all_tasks ? cpus_of(load->nano_cpus) : json_null());
    json_put(status, "reserved_memory_bytes",
             has_all_tasks ? json_integer((json_int_t)load->memory) : json_null());
    json_put(status, "tasks", json_incref(load->tasks));
    return status;
}

json_t *nodes_status(const Snapshot *cluster, const StackChoice *choice)
{
    g_autoptr(GHashTable) loads = find_loads(cluster, choice);
    json_auto_t *by_title = json_object();
    JSON_EACH (node, cluster->nodes) {
        g_autofree char *key = g_strjoin(" ", node_title(node), object_id(node), NULL);
        json_object_set_new(
            by_title, key,
            node_status(g_hash_table_lookup(loads, object_id(node)), choice->others));
    }
    json_auto_t *keys = json_sorted_keys(by_title);
    json_t *nodes = json_array();
    JSON_EACH (key, keys)
        json_array_append(nodes, json_object_get(by_title, json_string_value(key)));
    return nodes;
}
