#include "cli/stack_command.h"

ExitStatus verb_destroy(const Invocation *invocation)
{
    g_auto(Deployment) deployment = deployment_new(invocation);
    deployment.options.plan.destroy = true;
    return deployment_conclude(&deployment, true, &(Wording){"Remove all of this?", "is removed"});
}
