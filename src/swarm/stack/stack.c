#include "swarm/stack/internal.h"

#include "swarm/plan/history/record.h"
#include "swarm/stack/rehearse.h"

#include <unistd.h>

ResolveImage resolve_image_parse(const char *name)
{
    return g_str_equal(name, "never")     ? RESOLVE_NEVER
           : g_str_equal(name, "changed") ? RESOLVE_CHANGED
                                          : RESOLVE_ALWAYS;
}

char *stack_author(void)
{
    g_autofree char *who = g_strjoin("@", g_get_user_name(), g_get_host_name(), NULL);
    return g_utf8_make_valid(who, -1);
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

Plan *stack_plan(Stack *stack, GError **error)
{
    g_autoptr(Snapshot) snapshot = stack_read_to_plan(stack, error);
    if (!snapshot)
        return NULL;
    const Desired *desired = stack_desire(stack, snapshot, error);
    stack_assume(stack, snapshot->images, snapshot->fingerprints);
    g_autoptr(Plan) plan =
        desired ? plan_new(desired, g_steal_pointer(&snapshot), &stack->options.plan) : NULL;
    return plan && stack_rehearse(stack->engine, plan, error) ? g_steal_pointer(&plan) : NULL;
}

Plan *stack_plan_undo(Stack *stack, const Plan *failed, GError **error)
{
    stack->options.goal = GOAL_HISTORY;
    stack->options.restore = (Restore){RESTORE_BEFORE, failed->revision};
    stack->options.plan.skip_jobs = NULL;
    stack->options.plan.resume = false;
    stack->options.plan.force = true; /* what was there goes back, whether or not it had room */
    return stack_plan(stack, error);
}

bool stack_lock(Stack *stack, int64_t patience, GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *since = g_date_time_format(now, "%F %T");
    g_autofree char *holder =
        g_strdup_printf("%s (pid %d, since %s UTC)", stack->options.plan.author, getpid(), since);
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
