#include "cli/stack_command.h"

ExitStatus verb_restart(const Invocation *invocation)
{
    g_auto(Deployment) deployment = deployment_new(invocation);
    deployment.options.goal = GOAL_AS_IS;
    deployment.options.plan.touch = TOUCH_RESTART;
    return deployment_conclude(&deployment, true, &(Wording){"Restart these?", "is restarted"});
}
