#include "cli/stack_command.h"

ExitStatus verb_promote(const Invocation *invocation)
{
    g_auto(StackCommand) command = stack_command_new(invocation);
    command.options.goal = GOAL_AS_IS;
    command.options.plan.touch = TOUCH_PROMOTE;
    return stack_command_deploy(&command, stack_command_need_names(&command),
                                &(Wording){"Promote these?", "is promoted"});
}
