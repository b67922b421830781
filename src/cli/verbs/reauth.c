#include "cli/stack_command.h"

ExitStatus verb_reauth(const Invocation *invocation)
{
    g_auto(Deployment) deployment = deployment_new(invocation);
    deployment.options.goal = GOAL_AS_IS;
    deployment.options.plan.touch = TOUCH_CREDENTIALS;
    deployment.options.plan.with_registry_auth = true;
    return deployment_conclude(
        &deployment, true,
        &(Wording){"Store your credentials with these?", "has your credentials"});
}
