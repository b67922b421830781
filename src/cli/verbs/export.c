#include "cli/stack_command.h"

ExitStatus verb_export(const Invocation *invocation)
{
    g_auto(Deployment) deployment = deployment_new(invocation);
    g_autoptr(GError) error = NULL;
    json_auto_t *file =
        deployment_connect(&deployment) ? stack_export(deployment.stack, &error) : NULL;
    if (!deployment_report(&deployment, error))
        return EXIT_FAILED;
    (invocation->options->json ? console_print_json : console_print_yaml)(&invocation->out, file);
    return EXIT_DONE;
}
