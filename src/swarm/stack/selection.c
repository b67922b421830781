/* Which stacks a command on a whole project is about, given what the swarm has. */
#include "swarm/stack/internal.h"

#include "swarm/plan/history/outcome.h"

/* Their names, sorted. */
static json_t *find_unlisted(const StackGroup *group)
{
    json_auto_t *names = json_object();
    JSON_EACH_MEMBER (name, config, group->cluster->objects[KIND_CONFIG]) {
        const Owner owner = owner_in(config);
        const char *stack = object_label(config, LABEL_STACK);
        if (owner_equal(&owner, &group->options.plan.owner) &&
            config == owner_config(group->cluster, stack) &&
            !json_object_get(group->options.order, stack))
            json_object_set(names, stack, json_true());
    }
    return json_sorted_keys(names);
}

static Stack *unlisted_stack(StackGroup *group, const char *name)
{
    if (!group_find(group, name)) {
        Desired *nothing = desired_new(name, NULL);
        g_ptr_array_add(group->derived, nothing);
        group_add(group, nothing);
        group_find(group, name)->unlisted = true;
    }
    return group_find(group, name);
}

static void add_unlisted(StackGroup *group, GPtrArray *selected)
{
    const PlanOptions *options = &group->options.plan;
    /* A file that was cut short must not remove all that the project has. */
    bool lists_none = json_is_blank(group->options.order);
    json_auto_t *names = find_unlisted(group);
    JSON_EACH (item, names) {
        const char *name = json_string_value(item);
        if (options->destroy || (options->prune && !lists_none))
            g_ptr_array_add(selected, unlisted_stack(group, name));
        else
            diagnose_as(
                group->warnings, SEVERITY_WARNING,
                DIAGNOSIS(PROBLEM_NOT_PRUNED, lists_none ? REMEDY_DESTROY_PROJECT : REMEDY_PRUNE),
                NOWHERE, name, "the project no longer lists this stack, and it stays");
    }
}

/* A stack's last revision that is in effect. */
typedef struct {
    Stack *stack;
    GDateTime *time;
    char *run; /* "" if it was not made for a project */
} LastRevision;

static void last_revision_free(void *data)
{
    LastRevision *last = data;
    g_date_time_unref(last->time);
    g_free(last->run);
    g_free(last);
}

static LastRevision *find_last_revision(const StackGroup *group, Stack *stack)
{
    g_autoptr(Diagnostics) said_by_the_plan = diagnostics_new();
    g_autoptr(Snapshot) view = stack_view(group, stack);
    g_autoptr(History) history = history_new(view, stack->desired->stack, said_by_the_plan);
    Revision *revision = verdict_last_in_effect(history, &(int64_t){INT64_MAX});
    GDateTime *time =
        revision ? g_date_time_new_from_iso8601(json_text(revision->head, "CreatedAt"), NULL)
                 : NULL;
    if (!time)
        return NULL;
    const LastRevision last = {stack, time,
                               g_strdup(json_text(history_summary(history, revision), "run"))};
    return g_memdup2(&last, sizeof last);
}

static GPtrArray *stacks_of_last_run(StackGroup *group, GError **error)
{
    /* One that has left the file since that run may still be deployed. */
    json_auto_t *unlisted = find_unlisted(group);
    JSON_EACH (name, unlisted)
        unlisted_stack(group, json_string_value(name));

    g_autoptr(GPtrArray) revisions = g_ptr_array_new_with_free_func(last_revision_free);
    const LastRevision *newest = NULL;
    EACH (Stack, stack, group->stacks) {
        LastRevision *last = find_last_revision(group, stack);
        if (!last)
            continue;
        g_ptr_array_add(revisions, last);
        if (!newest || g_date_time_compare(last->time, newest->time) > 0)
            newest = last;
    }
    if (!newest) {
        fail(error, ERROR_NOT_FOUND, "no stack of the project has a revision to take back");
        return NULL;
    }
    GPtrArray *selected = g_ptr_array_new();
    EACH (const LastRevision, last, revisions)
        if (last == newest || (*last->run && g_str_equal(last->run, newest->run)))
            g_ptr_array_add(selected, last->stack);
    return selected;
}

GPtrArray *group_select(StackGroup *group, GError **error)
{
    if (group->options.whole && group->options.goal == GOAL_HISTORY)
        return stacks_of_last_run(group, error);
    GPtrArray *selected = g_ptr_array_new();
    EACH (Stack, stack, group->stacks)
        if (!stack->unlisted)
            g_ptr_array_add(selected, stack);
    if (group->options.whole && group->options.goal == GOAL_DESIRED)
        add_unlisted(group, selected);
    return selected;
}
