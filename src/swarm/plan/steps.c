/*
 * Changes into a graph of steps:
 *
 *   record -> new networks, configs, secrets -> removals that make room -> replaced networks
 *          -> services, stage by stage -> other removals of services -> (the rollout) -> clean-up
 *
 * So no service is touched until all that it may need exists, and a port is released before it is
 * claimed. Steps with no path between them run at the same time.
 */
#include "swarm/plan/planner.h"

#include "swarm/plan/history/known_images.h"
#include "swarm/plan/history/record.h"
#include "swarm/spec/network.h"

typedef struct {
    Planner *planner;
    Step *prepared;         /* all that services may need exists */
    Step *vacated;          /* services that had to go are gone, and replaced networks are back */
    json_t *holders;        /* who has each published port now, among the services that change */
    GHashTable *releasers;  /* by service name, the step after which its old ports are free */
    GHashTable *in_the_way; /* the Changes whose service must be gone before another can start */
} Order;

static void wait_for(Step *step, Step *earlier)
{
    g_ptr_array_add(step->after, earlier);
    step->stage = MAX(step->stage, earlier->stage);
}

static Step *add_step(const Order *order, StepType type, Step *after)
{
    Step *step = g_new(Step, 1);
    *step = (Step){.type = type, .after = g_ptr_array_new()};
    if (after)
        wait_for(step, after);
    g_ptr_array_add(order->planner->plan->steps, step);
    return step;
}

/* A step that waits for all those from index `first` on. */
static Step *add_join(const Order *order, StepType type, guint first)
{
    const GPtrArray *steps = order->planner->plan->steps;
    guint end = steps->len;
    Step *join = add_step(order, type, NULL);
    for (guint i = first; i < end; i++)
        wait_for(join, steps->pdata[i]);
    return join;
}

static Step *add_write(const Order *order, StepType type, const Change *change, Step *after)
{
    Step *step = add_step(order, type, after);
    step->kind = change->kind;
    step->live = type == STEP_CREATE ? NULL : change->live;
    step->spec = type == STEP_REMOVE ? NULL : json_incref(change->spec);
    if (type == STEP_CREATE && change->wanted->data)
        step->data = g_bytes_ref(change->wanted->data);
    return step;
}

static guint next_index(const Order *order)
{
    return order->planner->plan->steps->len;
}

static bool is(const Change *change, Kind kind, Action action)
{
    return change->kind == kind && change->action == action;
}

static void add_record(const Order *order)
{
    const Planner *planner = order->planner;
    json_auto_t *record = record_new(planner->plan, planner->history, planner->outcome);
    plan_record_credentials(planner, record);
    plan_record_engines(planner, record);
    plan_record_builds(planner, record);
    planner->plan->revision = history_next_number(planner->history);
    g_autoptr(GPtrArray) parts = record_pack(record, planner->plan->revision);
    EACH (const RecordPart, part, parts) {
        Step *step = add_step(order, STEP_CREATE, NULL);
        step->kind = KIND_CONFIG;
        step->spec = json_incref(part->spec);
        step->data = g_bytes_ref(part->data);
        step->quiet = true;
    }
}

/* Takes over `configs`. */
static void add_record_removals(const Order *order, json_t *configs, Step *after)
{
    JSON_EACH (config, configs) {
        Step *step = add_step(order, STEP_REMOVE, after);
        step->kind = KIND_CONFIG;
        step->live = config;
        step->quiet = true;
    }
    json_decref(configs);
}

static void add_claim(const Order *order)
{
    const Plan *plan = order->planner->plan;
    const json_t *live = owner_config(plan->snapshot, plan->desired->stack);
    Step *step = add_step(order, live ? STEP_UPDATE : STEP_CREATE, NULL);
    step->kind = KIND_CONFIG;
    step->live = live;
    step->spec = owner_spec(plan->desired->stack, &plan->options.owner);
    step->data = live ? NULL : known_images_for_owner(plan->snapshot);
    step->quiet = true;
}

static void add_labels(const Order *order)
{
    for (Kind kind = KIND_SECRET; kind <= KIND_CONFIG; kind++)
        JSON_EACH_MEMBER (name, spec, json_at(order->planner->to_label, kind_name(kind))) {
            Step *step = add_step(order, STEP_UPDATE, NULL);
            step->kind = kind;
            step->live = snapshot_find(order->planner->snapshot, kind, name);
            step->spec = json_incref(spec);
            step->quiet = true;
        }
}

/*
 * Adds the creation of each network with this action. Those that leave their subnet or VXLAN ID to
 * the engine come after those that ask for one, or it might give them the same one.
 */
static void add_networks(const Order *order, Action action, Step *after)
{
    g_autoptr(GPtrArray) later = g_ptr_array_new();
    guint first = next_index(order);
    EACH (Change, change, order->planner->plan->changes) {
        if (!is(change, KIND_NETWORK, action))
            continue;
        if (json_at(change->spec, PATH_POOLS) ||
            network_option(change->spec, NETWORK_OPTION_VXLAN_IDS))
            add_write(order, STEP_CREATE, change, after);
        else
            g_ptr_array_add(later, change);
    }
    if (later->len && next_index(order) > first)
        after = add_join(order, STEP_JOIN, first);
    EACH (const Change, change, later)
        add_write(order, STEP_CREATE, change, after);
}

static void add_preparations(Order *order)
{
    const Plan *plan = order->planner->plan;
    if (!plan->options.destroy && plan_stores_record(plan))
        add_record(order);
    Step *recorded = add_join(order, STEP_JOIN, 0);
    if (plan->revision)
        add_record_removals(order, history_displaced(order->planner->history), recorded);
    add_networks(order, ACTION_CREATE, recorded);
    EACH (const Change, change, plan->changes)
        if ((change->kind == KIND_SECRET || change->kind == KIND_CONFIG) &&
            change->action <= ACTION_UPDATE)
            add_write(order, change->action == ACTION_CREATE ? STEP_CREATE : STEP_UPDATE, change,
                      recorded);
    order->prepared = add_join(order, STEP_JOIN, 0);
}

/* The Changes of other services that hold a port which `change` claims. */
static GPtrArray *find_holders(const Order *order, const Change *change)
{
    GPtrArray *found = g_ptr_array_new();
    JSON_EACH (port, json_at(change->spec, PATH_PORTS)) {
        g_autofree char *key = port_key(port);
        JSON_EACH (holder, json_object_get(order->holders, key)) {
            Change *other =
                planner_find(order->planner, KIND_SERVICE, json_text(holder, "service"));
            bool blocks =
                other->action != ACTION_UPDATE || ports_conflict(port, json_at(holder, "port"));
            if (other != change && blocks && !g_ptr_array_find(found, other, NULL))
                g_ptr_array_add(found, other);
        }
    }
    return found;
}

static void find_in_the_way(const Order *order)
{
    EACH (Change, change, order->planner->plan->changes) {
        g_autoptr(GPtrArray) holders = find_holders(order, change);
        EACH (Change, holder, holders)
            if (holder->action != ACTION_UPDATE && g_hash_table_add(order->in_the_way, holder))
                change_note(holder, "goes first, as %s takes its port", change->name);

        if (is(change, KIND_SERVICE, ACTION_REPLACE) && change->stage == 0)
            g_hash_table_add(order->in_the_way, change);
        JSON_EACH (attachment, json_at(change->live, "Spec." PATH_NETWORKS)) {
            const Change *network =
                planner_find(order->planner, KIND_NETWORK, json_text(attachment, "Target"));
            if (network && network->action == ACTION_REPLACE)
                g_hash_table_add(order->in_the_way, change);
        }
    }
}

/* Old tasks must have ended before new ones start: they may share a volume or a host port. */
static void add_vacating(Order *order)
{
    const GPtrArray *changes = order->planner->plan->changes;
    order->vacated = order->prepared;
    guint first = next_index(order);
    EACH (const Change, change, changes)
        if (g_hash_table_contains(order->in_the_way, change))
            add_write(order, STEP_REMOVE, change, order->prepared);
    if (next_index(order) > first)
        order->vacated = add_join(order, STEP_AWAIT_TASKS, first);

    first = next_index(order);
    EACH (const Change, change, changes)
        if (is(change, KIND_NETWORK, ACTION_REPLACE))
            add_write(order, STEP_REMOVE, change, order->vacated);
    if (next_index(order) == first)
        return;
    /* All are removed before any is created, since they may swap subnets. */
    add_networks(order, ACTION_REPLACE, add_join(order, STEP_JOIN, first));
    order->vacated = add_join(order, STEP_JOIN, first);
}

/* For a service whose own write comes too late for one that takes its port. */
static Step *add_release(const Order *order, Change *change)
{
    Step *step = add_write(order, STEP_UPDATE, change, order->prepared);
    json_decref(step->spec);
    step->spec = json_deep_copy(json_at(change->live, "Spec"));
    json_t *kept = json_array();
    json_auto_t *wanted = json_object();
    service_index_ports(change->name, json_at(change->spec, PATH_PORTS), wanted);
    JSON_EACH (port, json_at(step->spec, PATH_PORTS)) {
        g_autofree char *key = port_key(port);
        JSON_EACH (same, json_object_get(wanted, key))
            if (json_same(json_at(port, "PublishMode"), json_at(same, "port.PublishMode")))
                json_array_append(kept, port);
    }
    json_put(step->spec, PATH_PORTS, kept);
    change_note(change, "and once more before that, to free a port for another service");
    return step;
}

static bool joins_replaced_network(const Order *order, const Change *change)
{
    JSON_EACH (attachment, json_at(change->spec, PATH_NETWORKS))
        if (planner_find(order->planner, KIND_NETWORK, json_text(attachment, "Target")))
            return true;
    return false;
}

/* Adds the step that writes a service, after those of the services whose ports it takes. */
static void add_service(const Order *order, Change *change, GHashTable *visited)
{
    if (!g_hash_table_add(visited, change))
        return;
    g_autoptr(GPtrArray) holders = find_holders(order, change);
    g_autoptr(GPtrArray) after = g_ptr_array_new();
    EACH (Change, holder, holders) {
        if (holder->action != ACTION_UPDATE) {
            g_ptr_array_add(after, order->vacated);
            continue;
        }
        if (holder->stage <= change->stage)
            add_service(order, holder, visited);
        if (!g_hash_table_contains(order->releasers, holder->name))
            g_hash_table_insert(order->releasers, holder->name, add_release(order, holder));
        g_ptr_array_add(after, g_hash_table_lookup(order->releasers, holder->name));
    }

    Step *ready = joins_replaced_network(order, change) ? order->vacated : order->prepared;
    if (g_hash_table_contains(order->in_the_way, change)) {
        ready = order->vacated;
    } else if (change->action == ACTION_REPLACE) {
        Step *removal = add_write(order, STEP_REMOVE, change, ready);
        removal->stage = change->stage;
        ready = add_step(order, STEP_AWAIT_TASKS, removal);
    }
    if (change->interim) {
        ready = add_write(order, STEP_UPDATE, change, ready);
        json_replace(&ready->spec, json_incref(change->interim));
        ready->stage = change->stage - change->settles;
    }
    Step *step = add_write(order, change->action == ACTION_UPDATE ? STEP_UPDATE : STEP_CREATE,
                           change, ready);
    step->stage = change->stage;
    step->claims_port = holders->len > 0;
    EACH (Step, earlier, after)
        wait_for(step, earlier);
    Step *release = g_hash_table_lookup(order->releasers, change->name);
    if (release)
        wait_for(step, release);
    else
        g_hash_table_insert(order->releasers, change->name, step);
}

static void add_services(const Order *order)
{
    const GPtrArray *changes = order->planner->plan->changes;
    g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
    EACH (Change, change, changes)
        if (change->kind == KIND_SERVICE && change->spec)
            add_service(order, change, visited);

    Step *written = add_join(order, STEP_JOIN, 0);
    EACH (const Change, change, changes)
        if (is(change, KIND_SERVICE, ACTION_REMOVE) &&
            !g_hash_table_contains(order->in_the_way, change))
            add_write(order, STEP_REMOVE, change, written);
}

static bool leaves_objects_in_use(const Plan *plan)
{
    EACH (const Diagnostic, problem, plan->problems->items)
        if (problem->code == PROBLEM_IN_USE)
            return true;
    return false;
}

static void add_clean_up(const Order *order)
{
    const Planner *planner = order->planner;
    bool awaits = planner->plan->options.destroy;
    EACH (const Change, change, planner->plan->changes)
        awaits |= is(change, KIND_NETWORK, ACTION_REMOVE);

    Step *ready = add_join(order, awaits ? STEP_AWAIT_TASKS : STEP_JOIN, 0);
    ready->stage = planner->plan->waits->len;
    EACH (const Change, change, planner->plan->changes)
        if (change->kind != KIND_SERVICE && change->action == ACTION_REMOVE)
            add_write(order, STEP_REMOVE, change, ready);

    add_record_removals(order, history_expired(planner->history, planner->plan->options.destroy),
                        ready);

    /* Last, so that the project's next --prune takes up what was stopped, or had to stay. */
    json_t *owner = owner_config(planner->snapshot, planner->desired->stack);
    if (owner && planner->plan->options.destroy && !leaves_objects_in_use(planner->plan))
        add_record_removals(order, json_pack("[O]", owner), add_join(order, STEP_JOIN, 0));
}

void plan_steps(Planner *planner)
{
    json_auto_t *holders = json_object();
    g_autoptr(GHashTable) releasers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) in_the_way = g_hash_table_new(NULL, NULL);
    Order order = {planner, .holders = holders, .releasers = releasers, .in_the_way = in_the_way};
    EACH (const Change, change, planner->plan->changes) {
        if (change->action == ACTION_SKIP)
            continue;
        service_index_ports(change->name, json_at(change->live, "Spec." PATH_PORTS), holders);
        service_index_ports(change->name, json_at(change->live, "Endpoint.Ports"), holders);
    }

    if (planner->plan->claims)
        add_claim(&order);
    if (planner->plan->changes->len || planner->plan->options.destroy) {
        add_preparations(&order);
        find_in_the_way(&order);
        add_vacating(&order);
        add_services(&order);
        add_clean_up(&order);
    }
    add_labels(&order);
}
