/* The scheduler's filters. Each says how many more tasks it lets onto a node, and why none. */
#include "swarm/manager/scheduler/scheduler.h"

#include "base/text.h"
#include "base/units.h"
#include "swarm/spec/constraint.h"
#include "swarm/spec/field.h"
#include "swarm/spec/platform_list.h"

#include <inttypes.h>

static const json_t *node_at(const Demand *demand, guint node_index)
{
    return demand->capacity->nodes[node_index];
}

static int64_t all_or_none(bool passes)
{
    return passes ? UNLIMITED_ROOM : 0;
}

static int64_t platform_room(const Demand *demand, guint node_index)
{
    return all_or_none(platforms_admit_node(demand->platforms, node_at(demand, node_index)));
}

static char *explain_platform(const Demand *demand, guint node_index)
{
    g_autofree char *own = platform_of_node(node_at(demand, node_index));
    g_autofree char *listed = platforms_format(demand->platforms);
    return g_strdup_printf("is %s, but the service is only for %s", own, listed);
}

static const Constraint *find_unmet(const Demand *demand, guint node_index)
{
    EACH (const Constraint, constraint, demand->constraints)
        if (!constraint_admits(constraint, node_at(demand, node_index)))
            return constraint;
    return NULL;
}

static int64_t constraint_room(const Demand *demand, guint node_index)
{
    return all_or_none(!find_unmet(demand, node_index));
}

static char *explain_constraint(const Demand *demand, guint node_index)
{
    const Constraint *unmet = find_unmet(demand, node_index);
    const char *value = constraint_node_value(unmet, node_at(demand, node_index));
    if (!value)
        return g_strdup_printf("%s is no key that a node has", unmet->key);
    if (!unmet->equal)
        return g_strdup_printf("%s!=%s shuts it out", unmet->key, unmet->value);
    if (!*value)
        return g_strdup_printf("%s is not set, and must be \"%s\"", unmet->key, unmet->value);
    /* These values differ on every node, so showing them would give one line for each node. */
    if (g_strv_contains(WORDS("node.id", "node.hostname", "node.ip"), unmet->key))
        return g_strdup_printf("%s is not \"%s\"", unmet->key, unmet->value);
    return g_strdup_printf("%s is \"%s\", not \"%s\"", unmet->key, value, unmet->value);
}

static bool has_plugin(const json_t *engine, const json_t *needed)
{
    const char *type = json_text(needed, "Type");
    if (engine_lists_plugin(engine, type, json_text(needed, "Name")))
        return true;
    /* A node that lists no plugins is accepted, because old engines list no log drivers. */
    JSON_EACH (plugin, json_at(engine, "Plugins"))
        if (json_text_is(plugin, "Type", type))
            return false;
    return !engine || g_str_equal(type, "Log");
}

static const json_t *find_missing_plugin(const Demand *demand, guint node_index)
{
    JSON_EACH (needed, demand->plugins)
        if (!has_plugin(json_at(node_at(demand, node_index), "Description.Engine"), needed))
            return needed;
    return NULL;
}

static int64_t plugin_room(const Demand *demand, guint node_index)
{
    return all_or_none(!find_missing_plugin(demand, node_index));
}

static char *explain_plugin(const Demand *demand, guint node_index)
{
    const json_t *missing = find_missing_plugin(demand, node_index);
    g_autofree char *type = g_ascii_strdown(json_text(missing, "Type"), -1);
    return g_strdup_printf("has no %s driver \"%s\"", type, json_text(missing, "Name"));
}

static bool has_kind(const json_t *node, const char *kind)
{
    JSON_EACH (resource, json_at(node, "Description.Resources.GenericResources"))
        if (json_text_is(resource, "DiscreteResourceSpec.Kind", kind) ||
            json_text_is(resource, "NamedResourceSpec.Kind", kind))
            return true;
    return false;
}

/* To reserve 0 of a generic resource uses none up, but asks for a node that has the kind. */
static const char *find_missing_kind(const Demand *demand, guint node_index)
{
    JSON_EACH (resource, json_at(demand->service, "Spec." PATH_GENERIC_RESOURCES)) {
        const char *kind = json_text(resource, "DiscreteResourceSpec.Kind");
        if (!json_int(resource, "DiscreteResourceSpec.Value") &&
            !has_kind(node_at(demand, node_index), kind))
            return kind;
    }
    return NULL;
}

static int64_t kind_room(const Demand *demand, guint node_index)
{
    return all_or_none(!find_missing_kind(demand, node_index));
}

static char *explain_kind(const Demand *demand, guint node_index)
{
    return g_strdup_printf("has no generic resource \"%s\", which even a reservation of 0 needs",
                           find_missing_kind(demand, node_index));
}

static int64_t readiness_room(const Demand *demand, guint node_index)
{
    return all_or_none(demand->capacity->active[node_index] ||
                       (demand->includes_inactive && node_is_up(node_at(demand, node_index))));
}

static char *explain_readiness(const Demand *demand, guint node_index)
{
    const json_t *node = node_at(demand, node_index);
    return g_strconcat("is ",
                       !node_is_up(node) ? json_text_or(node, "Status.State", "unknown")
                       : json_text_is(node, "Spec.Availability", "pause") ? "paused"
                                                                          : "drained",
                       NULL);
}

static int64_t claim_room(const Claim *claim, guint node_index)
{
    return MAX(claim->pool->free[node_index], 0) / claim->amount;
}

/* The claim that leaves the least room, among host ports or among the others. */
static const Claim *find_scarcest(const Demand *demand, guint node_index, bool ports)
{
    const Claim *scarcest = NULL;
    EACH (const Claim, claim, demand->claims)
        if ((claim->pool->kind == POOL_PORT) == ports &&
            (!scarcest || claim_room(claim, node_index) < claim_room(scarcest, node_index)))
            scarcest = claim;
    return scarcest;
}

static int64_t resource_room(const Demand *demand, guint node_index)
{
    const Claim *claim = find_scarcest(demand, node_index, false);
    return claim ? claim_room(claim, node_index) : UNLIMITED_ROOM;
}

static char *format_amount(const Pool *pool, int64_t amount)
{
    if (pool->kind == POOL_GENERIC)
        return g_strdup_printf("%" PRId64, amount);
    if (pool->kind == POOL_CPUS)
        return cpus_format(amount);
    return size_format(amount > MIB ? amount / MIB * MIB : amount);
}

static char *explain_resource(const Demand *demand, guint node_index)
{
    const Claim *claim = find_scarcest(demand, node_index, false);
    const Pool *pool = claim->pool;
    g_autofree char *left = format_amount(pool, MAX(pool->free[node_index], 0));
    g_autofree char *needed = format_amount(pool, claim->amount);
    return g_strdup_printf("has %s %s left, and a task reserves %s", left,
                           pool->kind == POOL_CPUS     ? "CPUs"
                           : pool->kind == POOL_MEMORY ? "of memory"
                                                       : pool->name,
                           needed);
}

static int64_t port_room(const Demand *demand, guint node_index)
{
    const Claim *claim = find_scarcest(demand, node_index, true);
    return claim ? claim_room(claim, node_index) : UNLIMITED_ROOM;
}

static char *explain_port(const Demand *demand, guint node_index)
{
    return g_strdup_printf("has a task on host port %s",
                           find_scarcest(demand, node_index, true)->pool->name);
}

static int64_t replica_room(const Demand *demand, guint node_index)
{
    return MAX(demand->max_per_node - demand->own[node_index], 0);
}

static char *explain_replicas(const Demand *demand, G_GNUC_UNUSED guint node_index)
{
    return g_strdup_printf("has the %" PRId64 " task%s that max_replicas_per_node allows",
                           demand->max_per_node, plural(demand->max_per_node));
}

/* Permanent reasons come first, because only the first rejection is reported. */
static const struct {
    int64_t (*room)(const Demand *demand, guint node_index);
    char *(*explain)(const Demand *demand, guint node_index);
    const char *path, *phrase;
} filters[] = {
    {platform_room, explain_platform, PATH_IMAGE, "unsupported platform"},
    {constraint_room, explain_constraint, PATH_CONSTRAINTS, "scheduling constraints not satisfied"},
    {plugin_room, explain_plugin, "", "missing plugin"},
    {kind_room, explain_kind, PATH_GENERIC_RESOURCES, "insufficient resources"},
    {readiness_room, explain_readiness, "", "node not available for new tasks"},
    {resource_room, explain_resource, "TaskTemplate.Resources.Reservations",
     "insufficient resources"},
    {port_room, explain_port, PATH_PORTS, "host-mode port already in use"},
    {replica_room, explain_replicas, "TaskTemplate.Placement.MaxReplicas",
     "max replicas per node limit exceed"},
};

/* This many filters, from the first, depend only on the node and not on its tasks. */
enum { STATIC_FILTERS = 4 };

/* Many services ask the same of a node, so the Capacity caches each answer. */
static const bool *ask_all_nodes(const Demand *demand, size_t filter, const json_t *need)
{
    const Capacity *capacity = demand->capacity;
    g_autofree char *text = json_format(need, JSON_COMPACT);
    g_autofree char *question = g_strdup_printf("%zu %s", filter, text);
    bool *passes = g_hash_table_lookup(capacity->filter_cache, question);
    if (!passes) {
        passes = g_new0(bool, capacity->size);
        for (guint node_index = 0; node_index < capacity->size; node_index++)
            passes[node_index] = filters[filter].room(demand, node_index) > 0;
        g_hash_table_insert(capacity->filter_cache, g_steal_pointer(&question), passes);
    }
    return passes;
}

bool *demand_find_suitable(const Demand *demand)
{
    const json_t *needs[STATIC_FILTERS] = {
        demand->platforms, json_at(demand->service, "Spec." PATH_CONSTRAINTS), demand->plugins,
        json_at(demand->service, "Spec." PATH_GENERIC_RESOURCES)};
    bool *suits = g_new0(bool, demand->capacity->size);
    for (size_t i = 0; i < STATIC_FILTERS; i++) {
        const bool *passes = ask_all_nodes(demand, i, needs[i]);
        for (guint node_index = 0; node_index < demand->capacity->size; node_index++)
            suits[node_index] = passes[node_index] && (i == 0 || suits[node_index]);
    }
    return suits;
}

int64_t demand_room(const Demand *demand, guint node_index)
{
    int64_t least = all_or_none(demand->suits[node_index]);
    for (size_t i = STATIC_FILTERS; least && i < G_N_ELEMENTS(filters); i++) {
        int64_t room = filters[i].room(demand, node_index);
        least = MIN(least, room);
    }
    return least;
}

NodeRejection demand_explain(const Demand *demand, guint node_index)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(filters); i++)
        if (!filters[i].room(demand, node_index))
            return (NodeRejection){filters[i].explain(demand, node_index), filters[i].path,
                                   filters[i].phrase, i};
    return (NodeRejection){0};
}
