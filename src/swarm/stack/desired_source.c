/* What is wanted, for each Goal. */
#include "swarm/stack/inspect.h"
#include "swarm/stack/internal.h"

/* Narrows `desired` to the services whose registry the user has credentials for. */
static bool keep_with_credentials(const StackGroup *group, Desired *desired, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    EACH (const Wanted, service, desired->objects[KIND_SERVICE])
        if (image_finder_auth(group->images, json_text(service->spec, PATH_IMAGE)))
            g_strv_builder_add(builder, service_key(wanted_name(service), desired->stack));
    g_auto(GStrv) keys = g_strv_builder_end(builder);
    return *keys ? desired_restrict(desired, keys, error)
                 : fail(error, ERROR_NOT_FOUND,
                        "you have no credentials for any registry of the stack; run docker login "
                        "first");
}

static bool desire_touched(const StackGroup *group, Desired *desired, GError **error)
{
    switch (group->options.plan.touch) {
    case TOUCH_CREDENTIALS:
        return keep_with_credentials(group, desired, error);
    case TOUCH_SCALE:
        return desire_scaled(desired, group->options.replicas, error);
    case TOUCH_REBALANCE:
        desire_balanced(desired, group->cluster, group->warnings);
        return true;
    case TOUCH_RETIRE:
        desired_keep(desired, NULL);
        return true;
    case TOUCH_PROMOTE:
        desire_promoted(desired, group->cluster);
        return true;
    default:
        return true;
    }
}

static Desired *desire_as_is(const StackGroup *group, const char *stack, const Snapshot *snapshot,
                             GError **error)
{
    const StackOptions *options = &group->options;
    bool with_jobs = options->replicas || (options->only && options->plan.touch == TOUCH_RESTART);
    g_autoptr(Desired) desired = restore_as_is(snapshot, stack, with_jobs);
    bool exists =
        desired->objects[KIND_SERVICE]->len || !json_is_blank(desired->unmanaged[KIND_SERVICE]);
    /* A project's stack may hold only what others use. */
    if (!(exists || options->whole || options->plan.retired || stack_fail_unknown(stack, error)) ||
        !desired_restrict(desired, options->only, error) || !desire_touched(group, desired, error))
        return NULL;
    return g_steal_pointer(&desired);
}

static Desired *desire_history(StackGroup *group, const char *stack, const Snapshot *snapshot,
                               PlanOptions *options, GError **error)
{
    g_autofree char *cause = NULL;
    g_autoptr(Diagnostics) warnings = diagnostics_new();
    Desired *desired =
        restore_from_history(snapshot, stack, &group->options.restore, &cause, warnings, error);
    diagnostics_add_for_stack(group->warnings, warnings, stack);
    options->cause = cause ? g_string_chunk_insert(group->causes, cause) : NULL;
    options->prune = true;
    return desired;
}

const Desired *stack_desire(StackGroup *group, Stack *stack, PlanOptions *options, GError **error)
{
    options->destroy |= stack->unlisted && group->options.goal == GOAL_DESIRED;
    if (group->options.goal <= GOAL_IMAGES)
        return stack->desired;
    const char *name = stack->desired->stack;
    g_autoptr(Snapshot) view = stack_view(group, stack);
    Desired *desired = group->options.goal == GOAL_AS_IS
                           ? desire_as_is(group, name, view, error)
                           : desire_history(group, name, view, options, error);
    if (desired) {
        g_ptr_array_add(group->derived, desired);
        json_array_extend(desired->confidential, stack->desired->confidential);
        stack_ask_images(group, stack, desired, RESOLVE_NEVER);
    }
    return desired;
}
