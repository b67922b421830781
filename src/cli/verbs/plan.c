#include "cli/stack_command.h"
#include "swarm/spec/snapshot_file.h"
#include "swarm/stack/rehearse.h"

static bool save(Deployment *deployment)
{
    const ComposeInput input = deployment_input(deployment->invocation);
    g_autoptr(GError) error = NULL;
    saved_plan_write(deployment->invocation->options->out, &input, deployment->project,
                     &deployment->options, deployment->plan, &error);
    return deployment_report(deployment, error);
}

static bool plan_offline(Deployment *deployment)
{
    Snapshot *snapshot =
        snapshot_read(deployment->invocation->options->snapshot, deployment->found);
    if (!snapshot)
        return deployment_report(deployment, NULL);
    deployment->plan =
        stack_plan_offline(deployment->project->desired, snapshot, &deployment->options);
    return deployment_show(deployment, deployment->plan);
}

ExitStatus verb_plan(const Invocation *invocation)
{
    const Options *options = invocation->options;
    g_auto(Deployment) deployment = deployment_new(invocation);
    bool planned = deployment_load(&deployment) &&
                   (options->snapshot ? plan_offline(&deployment) : deployment_plan(&deployment)) &&
                   (!options->out || save(&deployment));
    deployment_print_json(&deployment, NULL);
    if (!planned)
        return EXIT_FAILED;
    return options->detailed_exitcode && deployment.plan->changes->len ? EXIT_CHANGES : EXIT_DONE;
}
