#include "cli/stack_command.h"

ExitStatus verb_destroy(const Invocation *invocation)
{
    g_auto(StackCommand) command = stack_command_new(invocation);
    command.options.plan.destroy = true;
    return stack_command_deploy(&command, stack_command_need_names(&command),
                                &(Wording){"Remove all of this?", "is removed"});
}
