#include "cli/stack_command.h"
#include "swarm/spec/snapshot_file.h"
#include "swarm/stack/rehearse.h"

static bool save(StackCommand *command)
{
    const ComposeInput input = stack_command_input(command->invocation);
    g_autoptr(GError) error = NULL;
    saved_plan_write(command->invocation->options->out, &input, command->loaded, &command->options,
                     command->plan, &error);
    return stack_command_report(command, error);
}

static bool plan_offline(StackCommand *command)
{
    Snapshot *snapshot = snapshot_read(command->invocation->options->snapshot, command->found);
    if (!snapshot)
        return stack_command_report(command, NULL);
    command->plan = stack_plan_offline(command->loaded->desired, snapshot, &command->options);
    return stack_command_show(command, command->plan);
}

ExitStatus verb_plan(const Invocation *invocation)
{
    const Options *options = invocation->options;
    g_auto(StackCommand) command = stack_command_new(invocation);
    bool planned = stack_command_load(&command) &&
                   (options->snapshot ? plan_offline(&command) : stack_command_plan(&command)) &&
                   (!options->out || save(&command));
    stack_command_print_json(&command, NULL);
    if (!planned)
        return EXIT_FAILED;
    return options->detailed_exitcode && command.plan->changes->len ? EXIT_CHANGES : EXIT_DONE;
}
