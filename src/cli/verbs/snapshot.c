#include "cli/stack_command.h"
#include "swarm/spec/snapshot_file.h"
#include "swarm/stack/inspect.h"

ExitStatus verb_snapshot(const Invocation *invocation)
{
    g_auto(StackCommand) command = stack_command_new(invocation);
    if (!stack_command_name(&command) || !stack_command_connect(&command))
        return EXIT_FAILED;
    g_autoptr(GError) error = NULL;
    g_autoptr(ImageFinder) finder = stack_command_image_finder(&command);
    g_autoptr(Snapshot) snapshot = cluster_take_snapshot(
        command.engine, finder, invocation->options->images, command.found, &error);
    if (!stack_command_report(&command, error))
        return EXIT_FAILED;
    json_auto_t *file = snapshot_to_json(snapshot);
    console_print_json(&invocation->out, file);
    return EXIT_DONE;
}
