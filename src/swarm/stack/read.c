/* Reading the cluster for a stack. */
#include "swarm/stack/internal.h"

#include "swarm/plan/rehearsal/rehearsal.h"

#define TEARDOWN_TIMEOUT (60 * SECOND)
#define TEARDOWN_POLL (250 * MILLISECOND)

static void on_secrets(const Snapshot *snapshot, void *data)
{
    Stack *stack = data;
    stack->fingerprinting = fingerprinting_start(stack->desired, snapshot, stack->fingerprints);
}

/*
 * A config that the files name may be external, or shared with another stack. Which of those a
 * rollback needs is only known once its record has been read.
 */
static bool needs_content(const json_t *config, const void *data)
{
    const Stack *stack = data;
    return object_in_stack(config, stack->desired->stack) ||
           desired_find(stack->desired, KIND_CONFIG, object_name(config)) ||
           (stack->options.goal == GOAL_HISTORY && !object_is_bookkeeping(config));
}

static Snapshot *read_cluster(Stack *stack, GError **error)
{
    g_autoptr(Snapshot) snapshot = snapshot_new(engine_api(stack->engine));
    json_object_update(snapshot->images, stack->images);
    ResolveImage policy = stack->options.resolve_image;
    if (policy != RESOLVE_CHANGED)
        stack_ask_images(stack, stack->desired, snapshot, policy);

    const Reading reading = {READ_ALL, stack->desired->stack, .on_secrets = on_secrets,
                             .data = stack, .needs_content = needs_content};
    bool read = engine_read(stack->engine, &reading, snapshot, error);
    if (read && policy == RESOLVE_CHANGED) {
        stack_ask_images(stack, stack->desired, snapshot, policy);
        engine_run(stack->engine);
    }
    if (read) {
        stack_ask_if_private(stack, snapshot);
        platforms_complete(stack->engine, stack->settings, stack->registry_auth, snapshot);
    }
    read &= fingerprinting_finish(g_steal_pointer(&stack->fingerprinting), snapshot,
                                  read ? error : NULL);
    return read && engine_check_cancel(stack->engine, error) ? g_steal_pointer(&snapshot) : NULL;
}

/* `docker stack rm` returns at once. Until the nodes are done, the old networks are in the way. */
static bool is_being_torn_down(const Stack *stack, const Snapshot *snapshot)
{
    JSON_EACH (name, snapshot->removing)
        if (desired_find(stack->desired, KIND_NETWORK, json_string_value(name)))
            return true;
    JSON_EACH_MEMBER (name, service, snapshot->objects[KIND_SERVICE])
        if (object_in_stack(service, stack->desired->stack))
            return false;
    JSON_EACH_MEMBER (service, tasks, snapshot->tasks)
        JSON_EACH (task, tasks)
            if (snapshot_task_may_run(snapshot, task))
                return true;
    return false;
}

static bool await_teardown(const Stack *stack, GError **error)
{
    const Observer *observer = &stack->options.observer;
    if (observer->waiting_for)
        observer->waiting_for("the stack's removed services and networks to go", observer->data);
    const Reading reading = {READ_NETWORKS | READ_SERVICES | READ_TASKS | READ_NODES,
                             stack->desired->stack, .own_services = true, .delay = TEARDOWN_POLL};
    for (int64_t give_up = clock_now() + TEARDOWN_TIMEOUT; clock_now() < give_up;) {
        g_autoptr(Snapshot) snapshot = snapshot_new(engine_api(stack->engine));
        if (!engine_read(stack->engine, &reading, snapshot, error))
            return false;
        if (!is_being_torn_down(stack, snapshot))
            break;
    }
    return true;
}

Snapshot *stack_read_to_plan(Stack *stack, GError **error)
{
    bool deploys = stack->options.to_apply && !stack->options.plan.destroy;
    g_autoptr(Snapshot) snapshot = read_cluster(stack, error);
    if (snapshot && deploys && is_being_torn_down(stack, snapshot)) {
        snapshot_free(snapshot);
        snapshot = await_teardown(stack, error) ? read_cluster(stack, error) : NULL;
    }
    if (!snapshot || (deploys && !secrets_probe(stack->engine, stack->desired, snapshot, error)))
        return NULL;
    return g_steal_pointer(&snapshot);
}

bool stack_plan_holds(Stack *stack, const Plan *plan)
{
    const Snapshot *then = plan->snapshot;
    g_autoptr(Snapshot) now = snapshot_new(then->api);
    const char *name = stack->desired->stack;
    const Reading reading = {READ_ALL, name, .data = stack, .needs_content = needs_content};
    if (plan_needs_all_tasks(plan) || !engine_read(stack->engine, &reading, now, NULL))
        return false;

    g_autofree char *lock = bookkeeping_name(name, "lock");
    json_object_del(now->objects[KIND_CONFIG], lock);
    json_object_set(now->objects[KIND_CONFIG], lock, snapshot_find(then, KIND_CONFIG, lock));
    for (Kind kind = 0; kind < KINDS; kind++)
        if (!json_same(now->objects[kind], then->objects[kind]))
            return false;
    return json_same(now->nodes, then->nodes) && json_same(now->tasks, then->tasks) &&
           json_same(now->attached, then->attached) && json_same(now->removing, then->removing);
}

bool stack_fail_unknown(const Stack *stack, GError **error)
{
    return fail(error, ERROR_NOT_FOUND, "the swarm has no stack named %s; see docker stack ls",
                stack->desired->stack);
}

Snapshot *stack_read(Stack *stack, GError **error)
{
    g_autoptr(Snapshot) snapshot = read_cluster(stack, error);
    if (!snapshot)
        return NULL;
    for (Kind kind = 0; kind < KINDS; kind++)
        JSON_EACH_MEMBER (name, object, snapshot->objects[kind])
            if (object_in_stack(object, stack->desired->stack))
                return g_steal_pointer(&snapshot);
    stack_fail_unknown(stack, error);
    return NULL;
}
