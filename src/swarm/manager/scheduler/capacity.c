#include "swarm/manager/scheduler/capacity.h"

/* More than any node has, yet small enough that sums over a cluster cannot overflow. */
#define LARGEST_AMOUNT (INT64_C(1) << 46)

static void pool_free(void *data)
{
    Pool *pool = data;
    g_free(pool->name);
    g_free(pool->free);
    g_free(pool);
}

Ledger *ledger_of(Manager *manager)
{
    if (manager->ledger)
        return manager->ledger;
    size_t size = json_object_size(manager->nodes);
    Ledger *ledger = manager->ledger = g_new(Ledger, 1);
    *ledger = (Ledger){
        .nodes = g_new(json_t *, size),
        .active = g_new(bool, size),
        .busy = g_new0(int64_t, size),
        .seats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .pools = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, pool_free),
        .claims =
            g_hash_table_new_full(NULL, NULL, json_release, (GDestroyNotify)g_ptr_array_unref),
        .counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .sorts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    JSON_EACH_MEMBER (id, node, manager->nodes) {
        ledger->active[ledger->size] = node_takes_tasks(node);
        ledger->nodes[ledger->size++] = node;
        g_hash_table_insert(ledger->seats, g_strdup(id), GUINT_TO_POINTER(ledger->size));
    }
    GHashTableIter services;
    g_hash_table_iter_init(&services, manager->tasks);
    for (void *tasks; g_hash_table_iter_next(&services, NULL, &tasks);)
        EACH (const Task, task, tasks)
            ledger_count(ledger, task, +1);
    return ledger;
}

void ledger_drop(Manager *manager)
{
    g_autofree Ledger *ledger = g_steal_pointer(&manager->ledger);
    if (!ledger)
        return;
    g_free(ledger->nodes);
    g_free(ledger->active);
    g_free(ledger->busy);
    g_hash_table_unref(ledger->seats);
    g_hash_table_unref(ledger->claims);
    g_hash_table_unref(ledger->pools);
    g_hash_table_unref(ledger->counts);
    g_hash_table_unref(ledger->sorts);
    users_free(ledger->users);
}

guint ledger_seat(const Ledger *ledger, const char *node_id)
{
    return node_id ? GPOINTER_TO_UINT(g_hash_table_lookup(ledger->seats, node_id)) - 1 : NO_SEAT;
}

static int64_t amount_at(const json_t *holder, const char *path)
{
    int64_t amount = json_int(holder, path);
    return CLAMP(amount, 0, LARGEST_AMOUNT);
}

static int64_t capacity(const Pool *pool, const json_t *node)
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

static void add_claim(const Ledger *ledger, GPtrArray *claims, PoolKind kind, const char *name,
                      int64_t amount)
{
    if (!amount)
        return;
    g_autofree char *key = g_strdup_printf("%d %s", kind, name);
    Pool *pool = g_hash_table_lookup(ledger->pools, key);
    if (!pool) {
        pool = g_new(Pool, 1);
        *pool = (Pool){kind, g_strdup(name), g_new(int64_t, ledger->size)};
        for (guint seat = 0; seat < ledger->size; seat++)
            pool->free[seat] = capacity(pool, ledger->nodes[seat]);
        g_hash_table_insert(ledger->pools, g_steal_pointer(&key), pool);
    }
    const Claim claim = {pool, amount};
    g_ptr_array_add(claims, g_memdup2(&claim, sizeof claim));
}

const GPtrArray *ledger_claims(Ledger *ledger, json_t *template, const json_t *endpoint)
{
    GPtrArray *claims = g_hash_table_lookup(ledger->claims, template);
    if (claims)
        return claims;
    claims = g_ptr_array_new_with_free_func(g_free);
    g_hash_table_insert(ledger->claims, json_incref(template), claims);

    const json_t *reserved = json_at(template, "Resources.Reservations");
    add_claim(ledger, claims, POOL_CPUS, "", amount_at(reserved, "NanoCPUs"));
    add_claim(ledger, claims, POOL_MEMORY, "", amount_at(reserved, "MemoryBytes"));
    JSON_EACH (resource, json_at(reserved, "GenericResources"))
        add_claim(ledger, claims, POOL_GENERIC, json_text(resource, "DiscreteResourceSpec.Kind"),
                  amount_at(resource, "DiscreteResourceSpec.Value"));
    JSON_EACH (port, json_at(endpoint, "Ports")) {
        g_autofree char *key = port_key(port);
        add_claim(ledger, claims, POOL_PORT, key,
                  json_text_is(port, "PublishMode", "host") && json_int(port, "PublishedPort"));
    }
    return claims;
}

int64_t *ledger_counts(Ledger *ledger, const char *service_id)
{
    if (!g_hash_table_contains(ledger->counts, service_id))
        g_hash_table_insert(ledger->counts, g_strdup(service_id), g_new0(int64_t, ledger->size));
    return g_hash_table_lookup(ledger->counts, service_id);
}

/* A task that was told to stop keeps its claims until it has, but no longer counts as a replica. */
void ledger_count(Ledger *ledger, const Task *task, int sign)
{
    bool holds = ledger && task->state >= TASK_ASSIGNED && task->state <= TASK_RUNNING;
    guint seat = holds ? ledger_seat(ledger, task->node_id) : NO_SEAT;
    if (seat == NO_SEAT)
        return;
    const GPtrArray *claims = ledger_claims(ledger, task->template, task->endpoint);
    EACH (const Claim, claim, claims)
        claim->pool->free[seat] -= sign * claim->amount;
    if (task_is_live(task)) {
        ledger->busy[seat] += sign;
        ledger_counts(ledger, task->service_id)[seat] += sign;
    }
}
