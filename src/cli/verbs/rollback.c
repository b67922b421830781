#include "cli/stack_command.h"

ExitStatus verb_rollback(const Invocation *invocation)
{
    const char *to = invocation->options->to;
    g_auto(Deployment) deployment = deployment_new(invocation);
    deployment.options.goal = GOAL_HISTORY;
    deployment.options.restore =
        (Restore){to ? RESTORE_REVISION : RESTORE_LAST_GOOD, to ? g_ascii_strtoll(to, NULL, 10) : 0,
                  .trusting = invocation->options->force};
    return deployment_conclude(&deployment, true,
                               &(Wording){"Roll back like this?", "is rolled back"});
}
