#include "swarm/manager/scheduler/scheduler.h"

#include "base/text.h"
#include "swarm/spec/constraint.h"

static void need_plugin(Demand *demand, const char *type, const char *name,
                        const char *const *built_in)
{
    if (*name && !g_strv_contains(built_in, name))
        json_array_append_new(demand->plugins, json_pack("{ssss}", "Type", type, "Name", name));
}

static void find_plugins(const Manager *manager, Demand *demand, const json_t *spec)
{
    JSON_EACH (mount, json_at(spec, PATH_MOUNTS))
        if (json_text_is(mount, "Type", "volume"))
            need_plugin(demand, "Volume", json_text(mount, "VolumeOptions.DriverConfig.Name"),
                        WORDS("local"));
    JSON_EACH (attachment, json_at(spec, PATH_NETWORKS)) {
        const json_t *network = store_get(manager, KIND_NETWORK, json_text(attachment, "Target"));
        need_plugin(demand, "Network", json_text(network, "Spec.Driver"), WORDS("overlay"));
    }
    need_plugin(demand, "Log", json_text(spec, "TaskTemplate.LogDriver.Name"), WORDS("none"));
}

/* Divides the groups of the preference before it by a label's value. */
static guint *divide(const Capacity *capacity, const guint *outer, const Constraint *label)
{
    guint *groups = g_new(guint, capacity->size + 1);
    json_auto_t *firsts = json_object();
    for (guint node_index = 0; node_index < capacity->size; node_index++) {
        g_autofree char *key =
            g_strdup_printf("%u %s", outer ? outer[node_index] : 0,
                            constraint_node_value(label, capacity->nodes[node_index]));
        if (!json_object_get(firsts, key))
            json_object_set_new(firsts, key, json_integer(node_index));
        groups[node_index] = (guint)json_integer_value(json_object_get(firsts, key));
    }
    return groups;
}

static void find_spreads(Demand *demand, const json_t *preferences)
{
    GHashTable *filter_cache = demand->capacity->filter_cache;
    g_autoptr(GString) question = g_string_new("spread");
    const guint *groups = NULL;
    JSON_EACH (preference, preferences) {
        /* Only labels can be spread over, and they are named as in a constraint. */
        g_autofree char *text =
            g_strconcat(json_text(preference, "Spread.SpreadDescriptor"), "==any", NULL);
        g_autoptr(Constraint) label = constraint_parse(text, NULL);
        if (!label || !constraint_key_is_known(label) || !strstr(label->key, ".labels."))
            continue;
        g_string_append_printf(question, " %s", label->key);
        if (!g_hash_table_contains(filter_cache, question->str))
            g_hash_table_insert(filter_cache, g_strdup(question->str),
                                divide(demand->capacity, groups, label));
        groups = g_hash_table_lookup(filter_cache, question->str);
        g_ptr_array_add(demand->spreads, (guint *)groups);
    }
}

Demand *demand_new(Manager *manager, const json_t *service)
{
    const json_t *spec = json_at(service, "Spec");
    Capacity *capacity = capacity_of(manager);
    Demand *demand = g_new(Demand, 1);
    *demand = (Demand){
        .capacity = capacity,
        .service = service,
        .platforms = json_at(spec, PATH_PLATFORMS),
        .constraints = g_ptr_array_new_with_free_func((GDestroyNotify)constraint_free),
        .plugins = json_array(),
        .claims =
            capacity_claims(capacity, json_at(spec, "TaskTemplate"), json_at(spec, "EndpointSpec")),
        .own = capacity_counts(capacity, object_id(service)),
        .max_per_node = json_int(spec, "TaskTemplate.Placement.MaxReplicas") ?: UNLIMITED_ROOM,
        .spreads = g_ptr_array_new(),
    };
    JSON_EACH (text, json_at(spec, PATH_CONSTRAINTS)) {
        Constraint *constraint = constraint_parse(json_text(text, ""), NULL);
        if (constraint)
            g_ptr_array_add(demand->constraints, constraint);
    }
    find_plugins(manager, demand, spec);
    demand->suits = demand_find_suitable(demand);
    find_spreads(demand, json_at(spec, "TaskTemplate.Placement.Preferences"));
    return demand;
}

void demand_free(Demand *demand)
{
    if (!demand)
        return;
    g_ptr_array_unref(demand->constraints);
    json_decref(demand->plugins);
    g_free(demand->suits);
    g_ptr_array_unref(demand->spreads);
    g_free(demand);
}

/* For each preference in turn, the service's tasks in each group, at the group's first node. */
static int64_t *count_groups(const Demand *demand)
{
    size_t size = demand->capacity->size;
    int64_t *totals = g_new0(int64_t, demand->spreads->len * size);
    EACH (const guint, groups, demand->spreads)
        for (guint node_index = 0; node_index < size; node_index++)
            totals[groups_index * size + groups[node_index]] += demand->own[node_index];
    return totals;
}

/* The emptier group wins, then the node with fewer of the service's tasks, then of all tasks. */
static bool is_better(const Demand *demand, const int64_t *totals, guint a, guint b)
{
    for (guint level = 0; level < demand->spreads->len; level++) {
        const guint *groups = demand->spreads->pdata[level];
        const int64_t *total = totals + (size_t)level * demand->capacity->size;
        if (total[groups[a]] != total[groups[b]])
            return total[groups[a]] < total[groups[b]];
    }
    if (demand->own[a] != demand->own[b])
        return demand->own[a] < demand->own[b];
    return demand->capacity->busy[a] < demand->capacity->busy[b];
}

guint demand_choose(const Demand *demand, guint first)
{
    g_autofree int64_t *totals = count_groups(demand);
    guint size = demand->capacity->size, best = NO_NODE;
    for (guint i = first; i < first + size; i++) {
        guint node_index = i < size ? i : i - size;
        if (demand->suits[node_index] &&
            (best == NO_NODE || is_better(demand, totals, node_index, best)) &&
            demand_room(demand, node_index))
            best = node_index;
    }
    return best;
}

void demand_reserve(const Demand *demand, guint node_index, int64_t count)
{
    EACH (const Claim, claim, demand->claims)
        claim->pool->free[node_index] -= count * claim->amount;
    demand->own[node_index] += count;
    demand->capacity->busy[node_index] += count;
}
