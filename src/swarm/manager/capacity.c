#include "swarm/manager/capacity.h"

/* More than any node has, yet small enough that sums over a cluster cannot overflow. */
#define LARGEST_AMOUNT (INT64_C(1) << 46)

static void pool_free(void *data)
{
    Pool *pool = data;
    g_free(pool->name);
    g_free(pool->free);
    g_free(pool);
}

Capacity *capacity_of(Manager *manager)
{
    if (manager->capacity)
        return manager->capacity;
    size_t size = json_object_size(manager->nodes);
    Capacity *capacity = manager->capacity = g_new(Capacity, 1);
    *capacity = (Capacity){
        .nodes = g_new(json_t *, size),
        .active = g_new(bool, size),
        .busy = g_new0(int64_t, size),
        .indexes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .pools = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, pool_free),
        .claims =
            g_hash_table_new_full(NULL, NULL, json_release, (GDestroyNotify)g_ptr_array_unref),
        .counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .filter_cache = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    JSON_EACH_MEMBER (id, node, manager->nodes) {
        capacity->active[capacity->size] = node_takes_tasks(node);
        capacity->nodes[capacity->size++] = node;
        g_hash_table_insert(capacity->indexes, g_strdup(id), GUINT_TO_POINTER(capacity->size));
    }
    GHashTableIter services;
    g_hash_table_iter_init(&services, manager->tasks);
    for (void *tasks; g_hash_table_iter_next(&services, NULL, &tasks);)
        EACH (const Task, task, tasks)
            capacity_count(capacity, task, +1);
    return capacity;
}

void capacity_drop(Manager *manager)
{
    g_autofree Capacity *capacity = g_steal_pointer(&manager->capacity);
    if (!capacity)
        return;
    g_free(capacity->nodes);
    g_free(capacity->active);
    g_free(capacity->busy);
    g_hash_table_unref(capacity->indexes);
    g_hash_table_unref(capacity->claims);
    g_hash_table_unref(capacity->pools);
    g_hash_table_unref(capacity->counts);
    g_hash_table_unref(capacity->filter_cache);
}

guint capacity_node_index(const Capacity *capacity, const char *node_id)
{
    return node_id ? GPOINTER_TO_UINT(g_hash_table_lookup(capacity->indexes, node_id)) - 1
                   : NO_NODE;
}

static int64_t amount_at(const json_t *holder, const char *path)
{
    int64_t amount = json_int(holder, path);
    return CLAMP(amount, 0, LARGEST_AMOUNT);
}

static int64_t node_amount(const Pool *pool, const json_t *node)
{
    const json_t *resources = json_at(node, "Description.Resources");
    if (pool->kind == POOL_PORT)
        return 1;
    if (pool->kind != POOL_GENERIC)
        return amount_at(resources, pool->kind == POOL_CPUS ? "NanoCPUs" : "MemoryBytes");

    /* A node has a number of a resource, or lists each one by name. */
    int64_t count = 0;
    JSON_EACH (resource, json_at(resources, "GenericResources")) {
        if (json_text_is(resource, "DiscreteResourceSpec.Kind", pool->name))
            return amount_at(resource, "DiscreteResourceSpec.Value");
        count += json_text_is(resource, "NamedResourceSpec.Kind", pool->name);
    }
    return count;
}

static void add_claim(const Capacity *capacity, GPtrArray *claims, PoolKind kind, const char *name,
                      int64_t amount)
{
    if (!amount)
        return;
    g_autofree char *key = g_strdup_printf("%d %s", kind, name);
    Pool *pool = g_hash_table_lookup(capacity->pools, key);
    if (!pool) {
        pool = g_new(Pool, 1);
        *pool = (Pool){kind, g_strdup(name), g_new(int64_t, capacity->size)};
        for (guint node_index = 0; node_index < capacity->size; node_index++)
            pool->free[node_index] = node_amount(pool, capacity->nodes[node_index]);
        g_hash_table_insert(capacity->pools, g_steal_pointer(&key), pool);
    }
    const Claim claim = {pool, amount};
    g_ptr_array_add(claims, g_memdup2(&claim, sizeof claim));
}

const GPtrArray *capacity_claims(Capacity *capacity, json_t *template, const json_t *endpoint)
{
    GPtrArray *claims = g_hash_table_lookup(capacity->claims, template);
    if (claims)
        return claims;
    claims = g_ptr_array_new_with_free_func(g_free);
    g_hash_table_insert(capacity->claims, json_incref(template), claims);

    const json_t *reserved = json_at(template, "Resources.Reservations");
    add_claim(capacity, claims, POOL_CPUS, "", amount_at(reserved, "NanoCPUs"));
    add_claim(capacity, claims, POOL_MEMORY, "", amount_at(reserved, "MemoryBytes"));
    JSON_EACH (resource, json_at(reserved, "GenericResources"))
        add_claim(capacity, claims, POOL_GENERIC, json_text(resource, "DiscreteResourceSpec.Kind"),
                  amount_at(resource, "DiscreteResourceSpec.Value"));
    JSON_EACH (port, json_at(endpoint, "Ports")) {
        g_autofree char *key = port_key(port);
        add_claim(capacity, claims, POOL_PORT, key,
                  json_text_is(port, "PublishMode", "host") && json_int(port, "PublishedPort"));
    }
    return claims;
}

int64_t *capacity_counts(Capacity *capacity, const char *service_id)
{
    if (!g_hash_table_contains(capacity->counts, service_id))
        g_hash_table_insert(capacity->counts, g_strdup(service_id),
                            g_new0(int64_t, capacity->size));
    return g_hash_table_lookup(capacity->counts, service_id);
}

/* A task that was told to stop keeps its claims until it has, but no longer counts as a replica. */
void capacity_count(Capacity *capacity, const Task *task, int sign)
{
    bool holds = capacity && task->state >= TASK_ASSIGNED && task->state <= TASK_RUNNING;
    guint node_index = holds ? capacity_node_index(capacity, task->node_id) : NO_NODE;
    if (node_index == NO_NODE)
        return;
    const GPtrArray *claims = capacity_claims(capacity, task->template, task->endpoint);
    EACH (const Claim, claim, claims)
        claim->pool->free[node_index] -= sign * claim->amount;
    if (task_is_live(task)) {
        capacity->busy[node_index] += sign;
        capacity_counts(capacity, task->service_id)[node_index] += sign;
    }
}
