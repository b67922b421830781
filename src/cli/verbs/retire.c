#include "cli/stack_command.h"

ExitStatus verb_retire(const Invocation *invocation)
{
    g_auto(StackCommand) command = stack_command_new(invocation);
    g_autofree char *secret = g_utf8_make_valid(*invocation->items, -1);
    command.options.goal = GOAL_AS_IS;
    command.options.plan.touch = TOUCH_RETIRE;
    command.options.plan.retired = secret;
    return stack_command_deploy(
        &command, stack_command_need_names(&command),
        &(Wording){"Remove these for good?", "no longer has those versions of the secret"});
}
