#include "cli/stack_command.h"

ExitStatus verb_reauth(const Invocation *invocation)
{
    g_auto(StackCommand) command = stack_command_new(invocation);
    command.options.goal = GOAL_AS_IS;
    command.options.plan.touch = TOUCH_CREDENTIALS;
    command.options.plan.with_registry_auth = true;
    return stack_command_deploy(
        &command, stack_command_need_names(&command),
        &(Wording){"Store your credentials with these?", "has your credentials"});
}
