#include "swarm/stack/internal.h"

#include "swarm/stack/rehearse.h"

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
    PlanOptions options = stack->options.plan;
    const Desired *desired = stack_desire(stack, snapshot, &options, error);
    stack_assume(stack, snapshot->images, snapshot->fingerprints);
    g_autoptr(Plan) plan = desired ? plan_new(desired, g_steal_pointer(&snapshot), &options) : NULL;
    return plan && stack_rehearse(stack->engine, plan, error) ? g_steal_pointer(&plan) : NULL;
}
