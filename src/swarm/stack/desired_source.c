/* What is wanted, for each Goal. */
#include "swarm/stack/internal.h"

/* Narrows `desired` to the services whose registry the user has credentials for. */
static bool keep_with_credentials(Stack *stack, Desired *desired, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    EACH (const Wanted, service, desired->objects[KIND_SERVICE])
        if (stack_registry_auth(stack, json_text(service->spec, PATH_IMAGE)))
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
        desired->objects[KIND_SERVICE]->len || !json_is_blank(desired->unmanaged[KIND_SERVICE]);
    if (!(exists || stack_fail_unknown(stack, error)) ||
        !desired_restrict(desired, options->only, error) ||
        (options->plan.touch == TOUCH_CREDENTIALS && !keep_with_credentials(stack, desired, error)))
        return NULL;
    return g_steal_pointer(&desired);
}

static Desired *desire_history(Stack *stack, const Snapshot *snapshot, PlanOptions *options,
                               GError **error)
{
    g_autofree char *cause = NULL;
    Desired *desired = restore_from_history(
        snapshot, stack->desired->stack, &stack->options.restore, &cause, stack->warnings, error);
    options->cause = cause ? g_string_chunk_insert(stack->causes, cause) : NULL;
    options->prune = true;
    return desired;
}

const Desired *stack_desire(Stack *stack, Snapshot *snapshot, PlanOptions *options, GError **error)
{
    if (stack->options.goal == GOAL_DESIRED)
        return stack->desired;
    Desired *desired = stack->options.goal == GOAL_AS_IS
                           ? desire_as_is(stack, snapshot, error)
                           : desire_history(stack, snapshot, options, error);
    if (desired) {
        g_ptr_array_add(stack->derived, desired);
        json_array_extend(desired->confidential, stack->desired->confidential);
        stack_ask_images(stack, desired, snapshot, RESOLVE_NEVER);
    }
    return desired;
}
