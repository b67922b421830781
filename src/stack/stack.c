#include "stack/stack.h"

#include "base/each.h"
#include "engine/credentials.h"
#include "engine/read.h"
#include "spec/image.h"
#include "spec/service.h"
#include "stack/secrets.h"

#define TEARDOWN_PATIENCE (60 * SECOND)
#define TEARDOWN_POLL (250 * MILLISECOND)

struct Stack {
    Engine *engine;
    const DockerSettings *settings;
    const Desired *desired;
    StackOptions options;
    Diagnostics *warnings;
    json_t *registry_auth;          /* by registry; null where the user has no credentials */
    Fingerprinting *fingerprinting; /* while the cluster is read */
};

Stack *stack_new(Engine *engine, const DockerSettings *settings, const Desired *desired,
                 const StackOptions *options, Diagnostics *warnings)
{
    Stack *stack = g_new(Stack, 1);
    *stack = (Stack){engine, settings, desired, *options, warnings, json_object()};
    return stack;
}

void stack_free(Stack *stack)
{
    if (!stack)
        return;
    json_decref(stack->registry_auth);
    g_free(stack);
}

static const char *registry_auth_for(Stack *stack, const char *reference)
{
    g_autoptr(Image) image = image_parse(reference, NULL);
    if (!json_object_get(stack->registry_auth, image->registry)) {
        g_autofree char *auth = NULL;
        g_autoptr(GError) error = NULL;
        /* A public image can be looked up without them. */
        if (!credentials_find(stack->settings, image->registry, &auth, &error))
            diagnose(stack->warnings,
                     stack->options.plan.with_registry_auth ? SEVERITY_ERROR : SEVERITY_WARNING,
                     NOWHERE, NULL, "no credentials for %s: %s", image->registry, error->message);
        json_object_set_new(stack->registry_auth, image->registry,
                            auth ? json_string(auth) : json_null());
    }
    return json_string_value(json_object_get(stack->registry_auth, image->registry));
}

/* Queues one request for each distinct image that `policy` asks about. */
static void ask_images(Stack *stack, Snapshot *snapshot, ResolveImage policy)
{
    json_auto_t *asked = json_object();
    EACH (const Wanted, service, stack->desired->objects[KIND_SERVICE]) {
        const char *reference = json_text(service->spec, PATH_IMAGE);
        const json_t *live = snapshot_find(snapshot, KIND_SERVICE, wanted_name(service));
        bool asks = policy == RESOLVE_ALWAYS ||
                    (policy == RESOLVE_CHANGED &&
                     !image_came_from(json_text(live, "Spec." PATH_IMAGE), reference));
        if (json_object_get(asked, reference) || !(asks || stack->options.plan.with_registry_auth))
            continue;
        const char *auth = registry_auth_for(stack, reference);
        json_put(json_ensure_object(snapshot->images, reference), "Credentials",
                 json_boolean(auth));
        if (asks) {
            json_object_set(asked, reference, json_true());
            engine_ask_image(stack->engine, reference, auth, snapshot);
        }
    }
}

static void on_secrets(const Snapshot *snapshot, void *data)
{
    Stack *stack = data;
    stack->fingerprinting = fingerprinting_start(stack->desired, snapshot);
}

static Snapshot *read_cluster(Stack *stack, GError **error)
{
    g_autoptr(Snapshot) snapshot = snapshot_new(engine_api(stack->engine));
    ResolveImage policy = stack->options.resolve_image;
    if (policy != RESOLVE_CHANGED)
        ask_images(stack, snapshot, policy);

    const Reading reading = {READ_ALL, stack->desired->stack, .on_secrets = on_secrets,
                             .data = stack};
    bool read = engine_read(stack->engine, &reading, snapshot, error);
    if (read && policy == RESOLVE_CHANGED) {
        ask_images(stack, snapshot, policy);
        engine_run(stack->engine);
    }
    read &= fingerprinting_finish(g_steal_pointer(&stack->fingerprinting), snapshot,
                                  read ? error : NULL);
    return read && engine_check_cancel(stack->engine, error) ? g_steal_pointer(&snapshot) : NULL;
}

/* `docker stack rm` returns at once. Until the nodes are done, the old networks are in the way. */
static bool is_being_torn_down(const Stack *stack, const Snapshot *snapshot)
{
    JSON_EACH (name, snapshot->fading)
        if (desired_find(stack->desired, KIND_NETWORK, json_string_value(name)))
            return true;
    JSON_EACH_MEMBER (name, service, snapshot->objects[KIND_SERVICE])
        if (object_in_stack(service, stack->desired->stack))
            return false;
    JSON_EACH_MEMBER (service, tasks, snapshot->tasks)
        JSON_EACH (task, tasks)
            if (snapshot_task_lingers(snapshot, task))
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
    for (int64_t give_up = clock_now() + TEARDOWN_PATIENCE; clock_now() < give_up;) {
        g_autoptr(Snapshot) snapshot = snapshot_new(engine_api(stack->engine));
        if (!engine_read(stack->engine, &reading, snapshot, error))
            return false;
        if (!is_being_torn_down(stack, snapshot))
            break;
    }
    return true;
}

Plan *stack_plan(Stack *stack, GError **error)
{
    g_autoptr(Snapshot) snapshot = read_cluster(stack, error);
    if (snapshot && stack->options.to_apply && is_being_torn_down(stack, snapshot)) {
        snapshot_free(snapshot);
        snapshot = await_teardown(stack, error) ? read_cluster(stack, error) : NULL;
    }
    if (!snapshot ||
        (stack->options.to_apply && !secrets_probe(stack->engine, stack->desired, snapshot, error)))
        return NULL;
    return plan_new(stack->desired, g_steal_pointer(&snapshot), &stack->options.plan);
}

bool stack_apply(Stack *stack, const Plan *plan, bool detach, int64_t timeout,
                 Diagnostics *failures)
{
    const ApplyOptions options = {
        .detach = detach,
        .timeout = timeout,
        .registry_auth = stack->options.plan.with_registry_auth ? stack->registry_auth : NULL,
        .observer = stack->options.observer,
    };
    g_autoptr(Diagnostics) raw = diagnostics_new();
    bool applied = apply_plan(stack->engine, plan, &options, raw);
    EACH (const Diagnostic, failure, raw->items) {
        g_autofree char *message = secrets_blank_out(stack->desired, failure->message);
        diagnose(failures, failure->severity, failure->position, failure->subject, "%s", message);
    }
    return applied;
}
