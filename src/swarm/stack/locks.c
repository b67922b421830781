/*
 * The locks of a group. Everyone takes them in the order of the stacks' names, so no two processes
 * can each wait for the other.
 */
#include "swarm/stack/internal.h"

#include <unistd.h>

/* A lock that is lost stops only the apply of its own stack, so this stops nothing. */
static TickResult renew_all(void *data, G_GNUC_UNUSED const char **reason)
{
    const StackGroup *group = data;
    EACH (const Stack, stack, group->stacks)
        if (stack->lock)
            lock_renew(stack->lock);
    return TICK_GO;
}

void group_unlock(StackGroup *group)
{
    bool any = false;
    EACH (const Stack, stack, group->stacks) {
        any |= stack->lock != NULL;
        lock_release(stack->lock, false);
    }
    if (!any)
        return;
    engine_set_tick(group->engine, NULL, NULL);
    engine_run(group->engine); /* a renewal may still be on its way */
    EACH (Stack, stack, group->stacks)
        g_clear_pointer(&stack->lock, lock_free);
}

static char *describe_holder(const char *author)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *since = g_date_time_format(now, "%F %T");
    return g_strdup_printf("%s (pid %d, since %s UTC)", author, getpid(), since);
}

bool group_lock(StackGroup *group, const GPtrArray *plans, int64_t timeout, bool *more,
                GError **error)
{
    json_auto_t *needed = json_object();
    *more = false;
    EACH (const Plan, plan, plans)
        if (group_must_lock(group, plan)) {
            json_object_set(needed, plan->desired->stack, json_true());
            *more |= !group_find(group, plan->desired->stack)->lock;
        }
    if (!*more)
        return true;

    group_unlock(group); /* one that is held may come after one that is not */
    g_autofree char *holder = describe_holder(group->options.plan.author);
    json_auto_t *versions = json_object();
    const LockRequest request = {
        holder, clock_now(), timeout, &group->options.observer, group->options.order, versions};
    json_auto_t *names = json_sorted_keys(needed);
    JSON_EACH (name, names) {
        Stack *stack = group_find(group, json_string_value(name));
        stack->lock = lock_take(group->engine, stack->desired->stack, &request, error);
        if (!stack->lock)
            return false;
        engine_set_tick(group->engine, renew_all, group);
    }
    return true;
}
