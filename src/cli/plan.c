#include "cli/deployment.h"

ExitStatus verb_plan(const Invocation *invocation)
{
    g_auto(Deployment) deployment = deployment_new(invocation);
    bool planned = deployment_load(&deployment) && deployment_plan(&deployment);
    deployment_print_json(&deployment, NULL);
    if (!planned)
        return EXIT_FAILED;
    return invocation->options->detailed_exitcode && deployment.plan->changes->len ? EXIT_CHANGES
                                                                                   : EXIT_DONE;
}
