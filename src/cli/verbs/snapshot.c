#include "cli/stack_command.h"
#include "swarm/spec/snapshot_file.h"
#include "swarm/stack/rehearse.h"

ExitStatus verb_snapshot(const Invocation *invocation)
{
    g_auto(Deployment) deployment = deployment_new(invocation);
    if (!deployment_connect(&deployment))
        return EXIT_FAILED;
    g_autoptr(GError) error = NULL;
    g_autoptr(Snapshot) snapshot = stack_take_snapshot(
        deployment.stack, deployment.engine, invocation->options->images, deployment.found, &error);
    if (!deployment_report(&deployment, error))
        return EXIT_FAILED;
    json_auto_t *file = snapshot_to_json(snapshot);
    console_print_json(&invocation->out, file);
    return EXIT_DONE;
}
