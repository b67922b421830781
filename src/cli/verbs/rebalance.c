#include "cli/stack_command.h"

ExitStatus verb_rebalance(const Invocation *invocation)
{
    g_auto(StackCommand) command = stack_command_new(invocation);
    command.options.goal = GOAL_AS_IS;
    command.options.plan.touch = TOUCH_REBALANCE;
    return stack_command_deploy(&command, stack_command_need_names(&command),
                                &(Wording){"Move these tasks?", "is rebalanced"});
}
