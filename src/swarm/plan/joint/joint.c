#include "swarm/plan/joint/internal.h"

#include "base/order.h"

typedef struct {
    Snapshot *outcome; /* of the plans so far */
    GHashTable *owned; /* by stack, a Snapshot of its own objects as they were found */
    GHashTable *plans; /* by stack, so far */
} Joint;

/* For a stack that is not planned: the version that its services use, or else the newest. */
static const char *version_in_force(const Snapshot *own, const Wanted *external)
{
    json_auto_t *versions = snapshot_versions(own, external->kind, external->maker);
    return object_name(snapshot_version_in_use(own, external->kind,
                                               json_object_get(versions, wanted_name(external))));
}

/* An external config or secret stands for the version that the stack which makes it has. */
static void follow_makers(const Joint *joint, const PlanInput *input)
{
    for (Kind kind = KIND_SECRET; kind <= KIND_CONFIG; kind++)
        EACH (const Wanted, wanted, input->desired->objects[kind]) {
            if (!wanted->maker)
                continue;
            const Plan *plan = g_hash_table_lookup(joint->plans, wanted->maker);
            const Snapshot *own = g_hash_table_lookup(joint->owned, wanted->maker);
            const char *name =
                plan ? json_text(json_object_get(plan->chosen[kind], wanted_name(wanted)), "") : "";
            name = !*name && own ? version_in_force(own, wanted) : name;
            if (*name)
                json_object_set_new(input->snapshot->in_force[kind], wanted_name(wanted),
                                    json_string(name));
        }
}

/* The stack's own objects, and those that its files name. */
static Snapshot *narrowed(const Joint *joint, const PlanInput *input)
{
    const Snapshot *own = g_hash_table_lookup(joint->owned, input->desired->stack);
    Snapshot *view = snapshot_copy_facts(input->snapshot);
    for (Kind kind = 0; kind < KINDS; kind++) {
        json_object_update(view->objects[kind], own ? own->objects[kind] : NULL);
        EACH (const Wanted, wanted, input->desired->objects[kind]) {
            const char *name =
                json_text_or(json_object_get(view->in_force[kind], wanted_name(wanted)), "",
                             wanted_name(wanted));
            json_object_set(view->objects[kind], name, snapshot_find(joint->outcome, kind, name));
        }
    }
    return view;
}

/*
 * Most stacks have no change. Their own objects are enough to tell, so the time does not grow with
 * the square of their number.
 */
static Plan *plan_if_unchanged(const Joint *joint, const PlanInput *input)
{
    if (!g_hash_table_contains(joint->owned, input->desired->stack) || input->options.destroy)
        return NULL;
    g_autoptr(Plan) plan = plan_new(input->desired, narrowed(joint, input), &input->options);
    return plan->changes->len || plan->problems->errors ? NULL : g_steal_pointer(&plan);
}

static Plan *plan_next(Joint *joint, PlanInput *input)
{
    follow_makers(joint, input);
    Plan *plan = plan_if_unchanged(joint, input);
    g_autoptr(Snapshot) snapshot = g_steal_pointer(&input->snapshot);
    if (plan)
        return plan;

    for (Kind kind = 0; kind < KINDS; kind++)
        json_replace(&snapshot->objects[kind], json_incref(joint->outcome->objects[kind]));
    plan = plan_new(input->desired, g_steal_pointer(&snapshot), &input->options);
    g_autoptr(Snapshot) before = joint->outcome;
    joint->outcome = joint_outcome(before, plan);
    return plan;
}

GPtrArray *plan_jointly(const Snapshot *cluster, const GPtrArray *inputs, const StackOrder *order)
{
    GPtrArray *plans = g_ptr_array_new_with_free_func((GDestroyNotify)plan_free);
    PlanInput *first = each_item(inputs, 0);
    if (inputs->len == 1 && !order->declared) {
        g_ptr_array_add(plans, plan_new(first->desired, first->snapshot, &first->options));
        return plans;
    }

    g_autoptr(GHashTable) waiting = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (PlanInput, input, inputs)
        g_hash_table_insert(waiting, input->desired->stack, input);
    g_autoptr(GHashTable) owned = snapshot_split_by_stack(cluster);
    g_autoptr(GHashTable) planned = g_hash_table_new(g_str_hash, g_str_equal);
    Joint joint = {snapshot_view(cluster), owned, planned};

    json_auto_t *graph = joint_order(cluster, inputs, order);
    json_auto_t *sorted = order_sorted(graph);
    JSON_EACH (name, sorted) {
        Plan *plan = plan_next(&joint, g_hash_table_lookup(waiting, json_string_value(name)));
        json_object_update(plan->after, json_object_get(graph, plan->desired->stack));
        g_hash_table_insert(planned, plan->desired->stack, plan);
        g_ptr_array_add(plans, plan);
    }
    snapshot_free(joint.outcome);
    joint_order_by_changes(plans);
    return plans;
}
