#include "stack/stack.h"

#include "base/each.h"
#include "compose/live.h"
#include "engine/credentials.h"
#include "engine/read.h"
#include "plan/record.h"
#include "spec/image.h"
#include "spec/service.h"
#include "stack/lock.h"
#include "stack/platforms.h"
#include "stack/rehearse.h"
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
    json_t *images, *fingerprints;  /* what earlier plans have learnt */
    Fingerprinting *fingerprinting; /* while the cluster is read */
    GPtrArray *derived;             /* each Desired that came from the cluster, for its plan */
    GStringChunk *causes;
    Lock *lock;
    bool destroyed;
};

ResolveImage resolve_image_parse(const char *name)
{
    return g_str_equal(name, "never")     ? RESOLVE_NEVER
           : g_str_equal(name, "changed") ? RESOLVE_CHANGED
                                          : RESOLVE_ALWAYS;
}

Stack *stack_new(Engine *engine, const DockerSettings *settings, const Desired *desired,
                 const StackOptions *options, Diagnostics *warnings)
{
    Stack *stack = g_new(Stack, 1);
    *stack = (Stack){engine,
                     settings,
                     desired,
                     *options,
                     warnings,
                     .registry_auth = json_object(),
                     .images = json_object(),
                     .fingerprints = json_object(),
                     .derived = g_ptr_array_new_with_free_func((GDestroyNotify)desired_free),
                     .causes = g_string_chunk_new(64)};
    return stack;
}

void stack_free(Stack *stack)
{
    if (!stack)
        return;
    lock_release(stack->lock, stack->destroyed);
    json_decref(stack->registry_auth);
    json_decref(stack->images);
    json_decref(stack->fingerprints);
    g_ptr_array_unref(stack->derived);
    g_string_chunk_free(stack->causes);
    g_free(stack);
}

void stack_assume(Stack *stack, const json_t *images, const json_t *fingerprints)
{
    json_auto_t *copy = json_deep_copy(images);
    json_object_update(stack->images, copy);
    json_object_update(stack->fingerprints, (json_t *)fingerprints);
}

static const char *registry_auth_for(Stack *stack, const char *reference)
{
    g_autoptr(Image) image = image_parse(reference, NULL);
    if (!image)
        return NULL;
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
static void ask_images(Stack *stack, const Desired *desired, Snapshot *snapshot,
                       ResolveImage policy)
{
    json_auto_t *asked = json_object();
    EACH (const Wanted, service, desired->objects[KIND_SERVICE]) {
        const char *reference = json_text(service->spec, PATH_IMAGE);
        const json_t *live = snapshot_find(snapshot, KIND_SERVICE, wanted_name(service));
        bool asks = policy == RESOLVE_ALWAYS ||
                    (policy == RESOLVE_CHANGED &&
                     !image_came_from(json_text(live, "Spec." PATH_IMAGE), reference));
        const json_t *facts = json_object_get(snapshot->images, reference);
        asks &= !json_at(facts, "Digest") && !json_at(facts, "Error");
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

void stack_look_up_images(Stack *stack, const json_t *references, Snapshot *snapshot)
{
    JSON_EACH (item, references) {
        const char *reference = json_text(item, ""), *auth = registry_auth_for(stack, reference);
        json_put(json_ensure_object(snapshot->images, reference), "Credentials",
                 json_boolean(auth));
        engine_ask_image(stack->engine, reference, auth, snapshot);
    }
    engine_run(stack->engine);
    platforms_complete(stack->engine, stack->settings, stack->registry_auth, snapshot);
}

static void on_secrets(const Snapshot *snapshot, void *data)
{
    Stack *stack = data;
    stack->fingerprinting = fingerprinting_start(stack->desired, snapshot, stack->fingerprints);
}

static Snapshot *read_cluster(Stack *stack, GError **error)
{
    g_autoptr(Snapshot) snapshot = snapshot_new(engine_api(stack->engine));
    json_object_update(snapshot->images, stack->images);
    ResolveImage policy = stack->options.resolve_image;
    if (policy != RESOLVE_CHANGED)
        ask_images(stack, stack->desired, snapshot, policy);

    const Reading reading = {READ_ALL, stack->desired->stack, .on_secrets = on_secrets,
                             .data = stack};
    bool read = engine_read(stack->engine, &reading, snapshot, error);
    if (read && policy == RESOLVE_CHANGED) {
        ask_images(stack, stack->desired, snapshot, policy);
        engine_run(stack->engine);
    }
    if (read)
        platforms_complete(stack->engine, stack->settings, stack->registry_auth, snapshot);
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

static bool fail_unknown_stack(const Stack *stack, GError **error)
{
    return fail(error, ERROR_NOT_FOUND, "the swarm has no stack named %s; see docker stack ls",
                stack->desired->stack);
}

/* Narrows `desired` to the services whose registry the user has credentials for. */
static bool keep_with_credentials(Stack *stack, Desired *desired, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    EACH (const Wanted, service, desired->objects[KIND_SERVICE])
        if (registry_auth_for(stack, json_text(service->spec, PATH_IMAGE)))
            g_strv_builder_add(builder, service_key(wanted_name(service), desired->stack));
    g_auto(GStrv) keys = g_strv_builder_end(builder);
    return *keys ? desired_restrict(desired, keys, error)
                 : fail(error, ERROR_NOT_FOUND,
                        "you have no credentials for any registry of the stack; run docker login "
                        "first");
}

static Desired *desire_as_is(Stack *stack, const Snapshot *snapshot, GError **error)
{
    const StackOptions *options = &stack->options;
    bool with_jobs = options->only && options->plan.touch == TOUCH_RESTART;
    g_autoptr(Desired) desired = restore_as_is(snapshot, stack->desired->stack, with_jobs);
    bool exists =
        desired->objects[KIND_SERVICE]->len || !json_is_blank(desired->dormant[KIND_SERVICE]);
    if (!(exists || fail_unknown_stack(stack, error)) ||
        !desired_restrict(desired, options->only, error) ||
        (options->plan.touch == TOUCH_CREDENTIALS && !keep_with_credentials(stack, desired, error)))
        return NULL;
    return g_steal_pointer(&desired);
}

static Desired *desire_history(Stack *stack, const Snapshot *snapshot, GError **error)
{
    StackOptions *options = &stack->options;
    g_autofree char *cause = NULL;
    Desired *desired = restore_from_history(snapshot, stack->desired->stack, options->point,
                                            options->revision, &cause, stack->warnings, error);
    options->plan.cause = cause ? g_string_chunk_insert(stack->causes, cause) : NULL;
    options->plan.prune = true;
    return desired;
}

static const Desired *desire(Stack *stack, Snapshot *snapshot, GError **error)
{
    if (stack->options.goal == GOAL_DESIRED)
        return stack->desired;
    Desired *desired =
        (stack->options.goal == GOAL_AS_IS ? desire_as_is : desire_history)(stack, snapshot, error);
    if (desired) {
        g_ptr_array_add(stack->derived, desired);
        json_array_extend(desired->confidential, stack->desired->confidential);
        ask_images(stack, desired, snapshot, RESOLVE_NEVER);
    }
    return desired;
}

Plan *stack_plan(Stack *stack, GError **error)
{
    bool deploys = stack->options.to_apply && !stack->options.plan.destroy;
    g_autoptr(Snapshot) snapshot = read_cluster(stack, error);
    if (snapshot && deploys && is_being_torn_down(stack, snapshot)) {
        snapshot_free(snapshot);
        snapshot = await_teardown(stack, error) ? read_cluster(stack, error) : NULL;
    }
    if (!snapshot || (deploys && !secrets_probe(stack->engine, stack->desired, snapshot, error)))
        return NULL;
    const Desired *desired = desire(stack, snapshot, error);
    stack_assume(stack, snapshot->images, snapshot->fingerprints);
    g_autoptr(Plan) plan =
        desired ? plan_new(desired, g_steal_pointer(&snapshot), &stack->options.plan) : NULL;
    return plan && stack_rehearse(stack->engine, plan, error) ? g_steal_pointer(&plan) : NULL;
}

Plan *stack_plan_undo(Stack *stack, const Plan *failed, GError **error)
{
    stack->options.goal = GOAL_HISTORY;
    stack->options.point = RESTORE_BEFORE;
    stack->options.revision = failed->revision;
    stack->options.plan.resume = false;
    stack->options.plan.force = true; /* what was there goes back, whether or not it had room */
    return stack_plan(stack, error);
}

bool stack_lock(Stack *stack, const char *holder, int64_t patience, GError **error)
{
    stack->lock = lock_take(stack->engine, stack->desired->stack, holder, patience,
                            &stack->options.observer, error);
    return stack->lock != NULL;
}

/* A record without an outcome is still of use, so a failure here is let pass. */
static void note_outcome(const Stack *stack, int64_t revision, const char *outcome)
{
    g_autofree char *name = record_name(stack->desired->stack, revision);
    g_autofree char *path = engine_path("configs", name, NULL);
    json_auto_t *config = engine_call(stack->engine, &(EngineRequest){.path = path}, NULL);
    json_t *spec = json_at(config, "Spec");
    if (!object_is_bookkeeping(config))
        return;
    json_put(spec, "Data", NULL);
    spec_set_label(spec, LABEL_OUTCOME, outcome);
    g_autofree char *update =
        engine_update_path(KIND_CONFIG, object_id(config), object_version(config));
    json_decref(engine_call(stack->engine, &(EngineRequest){"POST", update, spec}, NULL));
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
    stack->destroyed = applied && plan->options.destroy;
    if (plan->revision)
        note_outcome(stack, plan->revision, applied ? OUTCOME_APPLIED : OUTCOME_FAILED);
    EACH (const Diagnostic, failure, raw->items) {
        g_autofree char *message = desired_blank_out(stack->desired, failure->message);
        diagnose(failures, failure->severity, failure->position, failure->subject, "%s", message);
    }
    return applied;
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
    fail_unknown_stack(stack, error);
    return NULL;
}

json_t *stack_export(Stack *stack, GError **error)
{
    const char *name = stack->desired->stack;
    g_autoptr(Snapshot) snapshot = stack_read(stack, error);
    if (!snapshot)
        return NULL;

    /* Only a service that is kept to certain CPUs can need `platform`. */
    g_autoptr(Desired) services = restore_as_is(snapshot, name, true);
    EACH (const Wanted, service, services->objects[KIND_SERVICE]) {
        const char *image = json_text(service->spec, PATH_IMAGE);
        if (json_at(service->spec, PATH_PLATFORMS) && !json_object_get(snapshot->images, image))
            engine_ask_image(stack->engine, image, registry_auth_for(stack, image), snapshot);
    }
    engine_run(stack->engine);

    g_autoptr(History) history = history_new(snapshot, name, stack->warnings);
    const json_t *record = history_record(history, each_item(history->revisions, 0));
    return compose_from_live(snapshot, name, json_at(record, "wanted.networks"), stack->warnings);
}
