#include "cli/stack_command.h"

ExitStatus verb_rollback(const Invocation *invocation)
{
    const char *to = invocation->options->to;
    g_auto(StackCommand) command = stack_command_new(invocation);
    command.options.plan.message = invocation->options->message;
    command.options.goal = GOAL_HISTORY;
    command.options.restore =
        (Restore){to ? RESTORE_REVISION : RESTORE_LAST_GOOD, to ? g_ascii_strtoll(to, NULL, 10) : 0,
                  .trusting = invocation->options->force};
    return stack_command_deploy(&command, stack_command_need_names(&command),
                                &(Wording){"Roll back like this?", "is rolled back"});
}
