#include "cli/deployment.h"

ExitStatus verb_apply(const Invocation *invocation)
{
    g_auto(Deployment) deployment = deployment_new(invocation);
    deployment.options.to_apply = true;
    bool planned = deployment_load(&deployment) && deployment_plan(&deployment);
    return deployment_conclude(&deployment, planned, "Apply these changes?");
}
