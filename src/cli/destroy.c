#include "cli/deployment.h"

ExitStatus verb_destroy(const Invocation *invocation)
{
    g_autofree char *stack = g_utf8_make_valid(invocation->stack, -1);
    g_autoptr(Desired) nothing = desired_new(stack, NULL);
    g_auto(Deployment) deployment = deployment_new(invocation);
    deployment.desired = nothing;
    deployment.options.plan.destroy = true;
    return deployment_conclude(&deployment, deployment_plan(&deployment), "Remove all of this?");
}
