#include "cli/stack_command.h"

/* By key, the replicas of each service. */
static json_t *parse_replicas(char *const *items, GError **error)
{
    json_auto_t *replicas = json_object();
    for (; *items; items++) {
        g_autofree char *item = g_utf8_make_valid(*items, -1);
        g_auto(GStrv) parts = g_strsplit(item, "=", 2);
        guint64 count = 0;
        if (!parts[1] || !g_ascii_string_to_unsigned(parts[1], 10, 0, G_MAXINT32, &count, NULL))
            fail(error, ERROR_INVALID, "\"%s\" is not a service and a number, such as web=3", item);
        else if (json_object_get(replicas, parts[0]))
            fail(error, ERROR_INVALID, "%s is given twice", parts[0]);
        if (*error)
            return NULL;
        json_object_set_new(replicas, parts[0], json_integer((json_int_t)count));
    }
    return json_incref(replicas);
}

ExitStatus verb_scale(const Invocation *invocation)
{
    g_auto(StackCommand) command = stack_command_new(invocation);
    g_autoptr(GError) error = NULL;
    json_auto_t *replicas = parse_replicas(invocation->items, &error);
    command.options.goal = GOAL_AS_IS;
    command.options.plan.touch = TOUCH_SCALE;
    command.options.replicas = replicas;
    bool found = stack_command_report(&command, error) && stack_command_need_names(&command);
    return stack_command_deploy(&command, found, &(Wording){"Scale like this?", "is scaled"});
}
