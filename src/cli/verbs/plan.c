#include "cli/stack_command.h"
#include "swarm/spec/snapshot_file.h"

static bool save(StackCommand *command)
{
    PlanSource source = command->source;
    const ComposeModel *model = command->loaded ? command->loaded->model : NULL;
    /* The files that were found, so that the apply does not look again. */
    g_auto(GStrv) files = json_to_strv(model ? model->files : NULL);
    g_auto(GStrv) env_files = json_to_strv(model ? model->env_files : NULL);
    source.compose.files = files;
    source.compose.env_files = env_files;

    g_autoptr(GError) error = NULL;
    saved_plan_write(command->invocation->options->out, &source,
                     model ? model->variables : command->project->variables, &command->options,
                     command->plans, &error);
    return stack_command_report(command, error);
}

static bool make_plans(StackCommand *command)
{
    const char *path = command->invocation->options->snapshot;
    Snapshot *snapshot = path ? snapshot_read(path, command->found) : NULL;
    if (path ? !snapshot : !stack_command_connect(command))
        return stack_command_report(command, NULL);

    stack_command_group(command);
    g_autoptr(GError) error = NULL;
    command->plans = snapshot ? group_plan_offline(command->group, snapshot, &error)
                              : group_plan(command->group, &error);
    return command->plans ? stack_command_show(command, command->plans)
                          : stack_command_report(command, error);
}

ExitStatus verb_plan(const Invocation *invocation)
{
    const Options *options = invocation->options;
    g_auto(StackCommand) command = stack_command_new(invocation);
    bool planned =
        stack_command_load(&command) && make_plans(&command) && (!options->out || save(&command));
    stack_command_print_json(&command, NULL);
    if (!planned)
        return EXIT_FAILED;
    return options->detailed_exitcode && plans_have_changes(command.plans) ? EXIT_CHANGES
                                                                           : EXIT_DONE;
}
