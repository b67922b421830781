#include "cli/stack_command.h"

ExitStatus verb_build(const Invocation *invocation)
{
    g_auto(StackCommand) command = stack_command_new(invocation);
    command.options.goal = GOAL_IMAGES;
    return stack_command_deploy(&command, stack_command_load(&command),
                                &(Wording){.success = "has its images"});
}
