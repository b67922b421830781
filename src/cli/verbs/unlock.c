#include "cli/stack_command.h"
#include "swarm/stack/lock.h"

ExitStatus verb_unlock(const Invocation *invocation)
{
    g_auto(StackCommand) command = stack_command_new(invocation);
    g_autoptr(GError) error = NULL;
    g_autofree char *holder = NULL;
    const char *stack = stack_command_one(&command);
    if (!stack || !lock_break(command.engine, stack, &holder, &error)) {
        stack_command_report(&command, error);
        return EXIT_FAILED;
    }
    console_print(&invocation->out, STYLE_PLAIN, "%s %s%s.", stack,
                  holder ? "is unlocked; it was held by " : "was not locked", holder ?: "");
    console_end_line(&invocation->out);
    return EXIT_DONE;
}
