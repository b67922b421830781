#include "cli/stack_command.h"

#include <unistd.h>

static bool read_saved_plan(Deployment *deployment)
{
    const Invocation *invocation = deployment->invocation;
    g_autoptr(GError) error = NULL;
    deployment->saved = saved_plan_read(invocation->options->saved_plan, environ, &error);
    if (!deployment->saved)
        return deployment_report(deployment, error);

    const char *stack = deployment->saved->input.stack;
    if (invocation->stack && !g_str_equal(invocation->stack, stack))
        fail(&error, ERROR_INVALID, "the plan was saved for the stack %s", stack);
    saved_plan_configure(deployment->saved, &deployment->options);
    return deployment_report(deployment, error);
}

ExitStatus verb_apply(const Invocation *invocation)
{
    g_auto(Deployment) deployment = deployment_new(invocation);
    bool loaded = (!invocation->options->saved_plan || read_saved_plan(&deployment)) &&
                  deployment_load(&deployment);
    return deployment_conclude(
        &deployment, loaded,
        &(Wording){"Apply these changes?", invocation->options->only
                                               ? "is up to date in those services"
                                               : "is up to date"});
}
