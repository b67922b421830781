/* Reading the cluster, once for all stacks of a group. */
#include "swarm/stack/internal.h"

#include "swarm/plan/rehearsal/rehearsal.h"
#include "swarm/stack/secrets.h"

#define TEARDOWN_TIMEOUT (60 * SECOND)
#define TEARDOWN_POLL (250 * MILLISECOND)

typedef struct {
    StackGroup *group;
    json_t *configs; /* as keys, the names of those that the files have */
    Fingerprinting *fingerprinting;
} GroupRead;

static void on_secrets(const Snapshot *cluster, void *data)
{
    GroupRead *read = data;
    read->fingerprinting = fingerprinting_new();
    EACH (const Stack, stack, read->group->stacks)
        fingerprinting_add(read->fingerprinting, cluster, stack->desired, stack->fingerprints);
}

/*
 * A config that the files name may be external, or shared with another stack. Which of those a
 * rollback needs is only known once its record has been read, and which stacks a project no longer
 * lists, once all configs have. A secret that is retired may be in any stack's records.
 */
static bool needs_content(const json_t *config, const void *data)
{
    const GroupRead *read = data;
    const StackOptions *options = &read->group->options;
    const char *stack = object_label(config, LABEL_STACK);
    const Stack *member = group_find(read->group, stack);
    if (member && !member->unlisted)
        return true;
    if (object_is_bookkeeping(config))
        return options->plan.retired ||
               (options->whole &&
                (options->plan.prune || options->plan.destroy || options->goal == GOAL_HISTORY));
    return options->goal == GOAL_HISTORY || json_object_get(read->configs, object_name(config)) ||
           json_object_get(read->configs, object_label(config, LABEL_VERSION_OF));
}

/* A rebalance must know the room that other stacks take before it plans. */
static bool reads_all_tasks(const StackGroup *group)
{
    return group->options.order || group->options.plan.touch == TOUCH_REBALANCE;
}

/* With `fingerprinting`, those of the wanted secrets are started too. */
static Snapshot *read_lists(StackGroup *group, Fingerprinting **fingerprinting, GError **error)
{
    json_auto_t *configs = json_object();
    EACH (const Stack, stack, group->stacks)
        EACH (const Wanted, config, stack->desired->objects[KIND_CONFIG])
            json_object_set(configs, wanted_name(config), json_true());

    GroupRead read = {group, configs};
    const Stack *alone = reads_all_tasks(group) ? NULL : group->stacks->pdata[0];
    const Reading reading = {READ_ALL, alone ? alone->desired->stack : NULL,
                             .on_secrets = fingerprinting ? on_secrets : NULL, .data = &read,
                             .needs_content = needs_content};
    g_autoptr(Snapshot) cluster = snapshot_new(engine_api(group->engine));
    bool complete = engine_read(group->engine, &reading, cluster, error);
    if (fingerprinting)
        *fingerprinting = read.fingerprinting;
    return complete ? g_steal_pointer(&cluster) : NULL;
}

void group_set_cluster(StackGroup *group, Snapshot *cluster)
{
    snapshot_free(group->cluster);
    group->cluster = cluster;
    const Stack *first = each_item(group->stacks, 0);
    json_replace(&group->tasks, reads_all_tasks(group)
                                    ? snapshot_tasks_by_stack(cluster)
                                    : json_pack("{sO}", first->desired->stack, cluster->tasks));
    EACH (Stack, stack, group->stacks)
        json_replace(&stack->secret_matches, json_object());
}

static void ask_images(StackGroup *group)
{
    EACH (Stack, stack, group->stacks)
        stack_ask_images(group, stack, stack->desired, group->options.resolve_image);
}

static bool read_cluster(StackGroup *group, GError **error)
{
    bool asks_first = group->options.resolve_image != RESOLVE_CHANGED;
    if (asks_first)
        ask_images(group);
    Fingerprinting *fingerprinting = NULL;
    Snapshot *cluster = read_lists(group, &fingerprinting, error);
    if (cluster) {
        group_set_cluster(group, cluster);
        if (!asks_first)
            ask_images(group);
        image_finder_finish(group->images, cluster);
        group_check_privacy(group);
    }
    return fingerprinting_finish(fingerprinting, cluster ? error : NULL) && cluster &&
           engine_check_cancel(group->engine, error);
}

/* `docker stack rm` returns at once. Until the nodes are done, the old networks are in the way. */
static bool is_being_torn_down(const Desired *desired, const Snapshot *snapshot)
{
    JSON_EACH (name, snapshot->removing)
        if (desired_find(desired, KIND_NETWORK, json_string_value(name)))
            return true;
    JSON_EACH_MEMBER (name, service, snapshot->objects[KIND_SERVICE])
        if (object_in_stack(service, desired->stack))
            return false;
    JSON_EACH_MEMBER (service, tasks, snapshot->tasks)
        JSON_EACH (task, tasks)
            if (snapshot_task_may_run(snapshot, task))
                return true;
    return false;
}

static bool await_teardown(const StackGroup *group, const Desired *desired, GError **error)
{
    const Observer *observer = &group->options.observer;
    if (observer->waiting_for)
        observer->waiting_for("the stack's removed services and networks to go", observer->data);
    const Reading reading = {READ_NETWORKS | READ_SERVICES | READ_TASKS | READ_NODES,
                             desired->stack, .own_services = true, .delay = TEARDOWN_POLL};
    for (int64_t give_up = clock_now() + TEARDOWN_TIMEOUT; clock_now() < give_up;) {
        g_autoptr(Snapshot) snapshot = snapshot_new(engine_api(group->engine));
        if (!engine_read(group->engine, &reading, snapshot, error))
            return false;
        if (!is_being_torn_down(desired, snapshot))
            break;
    }
    return true;
}

static bool await_teardowns(StackGroup *group, GError **error)
{
    bool waited = false;
    EACH (const Stack, stack, group->stacks) {
        g_autoptr(Snapshot) view = stack_view(group, stack);
        if (stack->unlisted || !is_being_torn_down(stack->desired, view))
            continue;
        if (!await_teardown(group, stack->desired, error))
            return false;
        waited = true;
    }
    return !waited || read_cluster(group, error);
}

static bool probe_secrets(const StackGroup *group, GError **error)
{
    SecretProbes *probes = secret_probes_new(group->engine, group->cluster);
    EACH (const Stack, stack, group->stacks)
        secret_probes_add(probes, stack->desired, stack->fingerprints, stack->secret_matches);
    return secret_probes_finish(probes, error);
}

bool group_read(StackGroup *group, GError **error)
{
    bool deploys = group->options.to_apply && !group->options.plan.destroy;
    return read_cluster(group, error) &&
           (!deploys || (await_teardowns(group, error) && probe_secrets(group, error)));
}

static json_t *without_locks(const json_t *configs)
{
    json_t *others = json_object();
    JSON_EACH_MEMBER (name, config, configs)
        if (!*object_label(config, LABEL_LOCK))
            json_object_set(others, name, config);
    return others;
}

bool group_plans_hold(StackGroup *group, const GPtrArray *plans)
{
    /* The tasks of other stacks were read apart, and are not kept. */
    if (!group->options.order && plan_needs_all_tasks(plans->pdata[0]))
        return false;
    g_autoptr(Snapshot) now = read_lists(group, NULL, NULL);
    const Snapshot *then = group->cluster;
    if (!now)
        return false;
    json_auto_t *configs_now = without_locks(now->objects[KIND_CONFIG]);
    json_auto_t *configs_then = without_locks(then->objects[KIND_CONFIG]);
    for (Kind kind = 0; kind < KINDS; kind++)
        if (kind != KIND_CONFIG && !json_same(now->objects[kind], then->objects[kind]))
            return false;
    return json_same(configs_now, configs_then) && json_same(now->nodes, then->nodes) &&
           json_same(now->tasks, then->tasks) && json_same(now->attached, then->attached) &&
           json_same(now->removing, then->removing);
}
