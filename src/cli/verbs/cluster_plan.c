/* cluster plan, and cluster apply, which goes on from it. */
#include "cli/cluster_command.h"

static bool make_plan(ClusterCommand *command, const Invocation *invocation)
{
    if (!cluster_command_begin(command, invocation))
        return false;
    Inventory *inventory =
        inventory_read(command->file, &command->access, invocation->options->prune);
    inventory->force = invocation->options->force;
    command->plan = cluster_plan_new(inventory);
    return true;
}

ExitStatus verb_cluster_plan(const Invocation *invocation)
{
    g_auto(ClusterCommand) command = {0};
    bool planned = make_plan(&command, invocation) && cluster_command_show(&command, false);
    cluster_command_print_plan(&command, NULL);
    if (!planned)
        return EXIT_FAILED;
    return invocation->options->detailed_exitcode && report_has_changes(command.plan->report)
               ? EXIT_CHANGES
               : EXIT_DONE;
}

ExitStatus verb_cluster_apply(const Invocation *invocation)
{
    g_auto(ClusterCommand) command = {0};
    make_plan(&command, invocation);
    return cluster_command_apply(&command, "The cluster is up to date.");
}
