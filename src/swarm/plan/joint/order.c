/*
 * Which stack goes before which.
 *
 * What is found here is left out where it would make a circle. The plan of the stack that then goes
 * too early says what is in its way.
 */
#include "swarm/plan/joint/internal.h"

#include "base/order.h"
#include "swarm/plan/rehearsal/rehearsal.h"
#include "swarm/spec/network.h"

typedef struct {
    const Snapshot *cluster;
    const GPtrArray *inputs;
    GHashTable *by_name; /* the PlanInputs */
    json_t *order;
} Ordering;

/* `later` and `earlier` may be any stack's name, or "". */
static void prefer(const Ordering *ordering, const char *later, const char *earlier)
{
    if (g_hash_table_contains(ordering->by_name, later) &&
        g_hash_table_contains(ordering->by_name, earlier))
        order_add(ordering->order, later, earlier);
}

/* An object that does not exist yet is made before another stack uses it. */
static void order_makers(const Ordering *ordering, Kind kind)
{
    json_auto_t *makers = json_object();
    EACH (const PlanInput, input, ordering->inputs)
        EACH (const Wanted, wanted, input->desired->objects[kind])
            if (!wanted->external && !snapshot_find(ordering->cluster, kind, wanted_name(wanted)))
                json_object_set_new(makers, wanted_name(wanted),
                                    json_string(input->desired->stack));
    EACH (const PlanInput, input, ordering->inputs)
        EACH (const Wanted, wanted, input->desired->objects[kind])
            if (wanted->external)
                prefer(ordering, input->desired->stack,
                       json_text(json_object_get(makers, wanted_name(wanted)), ""));
}

/* A name or a port that moves to another stack is released first. */
static void order_holders(const Ordering *ordering)
{
    const Snapshot *cluster = ordering->cluster;
    json_auto_t *holders = json_object();
    JSON_EACH_MEMBER (name, service, cluster->objects[KIND_SERVICE])
        service_index_ports(name, json_at(service, "Spec." PATH_PORTS), holders);

    EACH (const PlanInput, input, ordering->inputs) {
        const Desired *desired = input->desired;
        EACH (const Wanted, network, desired->objects[KIND_NETWORK])
            if (!network->external)
                prefer(ordering, desired->stack,
                       object_label(snapshot_find(cluster, KIND_NETWORK, wanted_name(network)),
                                    LABEL_STACK));
        EACH (const Wanted, service, desired->objects[KIND_SERVICE])
            JSON_EACH (port, json_at(service->spec, PATH_PORTS)) {
                g_autofree char *key = port_key(port);
                JSON_EACH (holder, json_object_get(holders, key)) {
                    const json_t *other =
                        snapshot_find(cluster, KIND_SERVICE, json_text(holder, "service"));
                    if (ports_conflict(port, json_at(holder, "port")))
                        prefer(ordering, desired->stack, object_label(other, LABEL_STACK));
                }
            }
    }
}

static bool may_be_removed(const Ordering *ordering, Kind kind, const json_t *object)
{
    const PlanInput *owner =
        g_hash_table_lookup(ordering->by_name, object_label(object, LABEL_STACK));
    const char *logical = object_label(object, LABEL_VERSION_OF);
    const char *name = *logical ? logical : object_name(object);
    return owner && (owner->options.prune || owner->options.destroy) &&
           !desired_find(owner->desired, kind, name) &&
           !json_object_get(owner->desired->unmanaged[kind], name);
}

/*
 * An object is removed only once the services of other stacks have left it. To undo a deploy no
 * stack file is read, so there every use stands for the order that the files gave.
 */
static void order_users(const Ordering *ordering, Kind kind, bool undoing)
{
    JSON_EACH_MEMBER (name, service, ordering->cluster->objects[KIND_SERVICE]) {
        json_auto_t *uses = json_object();
        service_note_uses(json_at(service, "Spec"), kind, uses);
        JSON_EACH_MEMBER (used, user, uses) {
            const json_t *object = snapshot_find(ordering->cluster, kind, used);
            if (undoing || may_be_removed(ordering, kind, object))
                prefer(ordering, object_label(object, LABEL_STACK),
                       object_label(service, LABEL_STACK));
        }
    }
}

static bool is_new_network(const Ordering *ordering, const Wanted *network)
{
    return !network->external &&
           !snapshot_find(ordering->cluster, KIND_NETWORK, wanted_name(network));
}

/* The engine takes subnets from 10.0.0.0/8 by default, and might take one that a stack asks for. */
static void order_subnets(const Ordering *ordering)
{
    json_auto_t *choosing = json_object(), *leaving = json_object();
    EACH (const PlanInput, input, ordering->inputs)
        EACH (const Wanted, network, input->desired->objects[KIND_NETWORK]) {
            const json_t *pools = json_at(network->spec, PATH_POOLS);
            if (!is_new_network(ordering, network))
                continue;
            if (!pools)
                json_object_set(leaving, input->desired->stack, json_true());
            JSON_EACH (pool, pools)
                if (g_str_has_prefix(json_text(pool, "Subnet"), "10."))
                    json_object_set(choosing, input->desired->stack, json_true());
        }
    JSON_EACH_MEMBER (earlier, chooses, choosing)
        JSON_EACH_MEMBER (later, leaves, leaving)
            prefer(ordering, later, earlier);
}

/* A stack that is pruned may have been renamed, so it goes only once the others run. */
static void order_pruned_stacks(const Ordering *ordering)
{
    EACH (const PlanInput, pruned, ordering->inputs)
        EACH (const PlanInput, kept, pruned->options.destroy ? ordering->inputs : NULL)
            if (!kept->options.destroy)
                prefer(ordering, pruned->desired->stack, kept->desired->stack);
}

json_t *joint_order(const Snapshot *cluster, const GPtrArray *inputs, const StackOrder *order)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    json_auto_t *names = json_object();
    EACH (PlanInput, input, inputs) {
        g_hash_table_insert(by_name, input->desired->stack, input);
        order_add_name(names, input->desired->stack);
    }
    json_auto_t *declared = order_among(order->declared, names);
    const Ordering ordering = {cluster, inputs, by_name,
                               json_incref(order->reversed ? names : declared)};
    for (Kind kind = 0; kind < KIND_SERVICE; kind++)
        order_makers(&ordering, kind);
    order_holders(&ordering);
    for (Kind kind = 0; kind < KIND_SERVICE; kind++)
        order_users(&ordering, kind, order->reversed);
    order_subnets(&ordering);
    order_pruned_stacks(&ordering);
    JSON_EACH_MEMBER (name, before, order->reversed ? declared : NULL)
        JSON_EACH_MEMBER (earlier, value, before)
            prefer(&ordering, earlier, name);
    return ordering.order;
}

static bool frees_room(const Plan *plan)
{
    EACH (const Change, change, plan->changes)
        if (change->kind == KIND_SERVICE && service_takes_room(json_at(change->live, "Spec")))
            return true;
    return false;
}

void joint_order_by_changes(const GPtrArray *plans)
{
    json_auto_t *writers = json_object(); /* by kind and name, the last stack to write an object */
    json_auto_t *freeing = json_object();
    EACH (Plan, plan, plans) {
        if (!plan->changes->len)
            continue;
        for (Kind kind = 0; kind < KINDS; kind++)
            EACH (const Wanted, wanted, plan->desired->objects[kind]) {
                const json_t *writer =
                    json_object_get(json_at(writers, kind_name(kind)), wanted_name(wanted));
                if (writer)
                    json_object_set(plan->after, json_string_value(writer), json_true());
            }
        if (plan_needs_all_tasks(plan))
            json_object_update(plan->after, freeing);

        EACH (const Change, change, plan->changes)
            json_object_set_new(json_ensure_object(writers, kind_name(change->kind)), change->name,
                                json_string(plan->desired->stack));
        if (frees_room(plan))
            json_object_set(freeing, plan->desired->stack, json_true());
    }
}
