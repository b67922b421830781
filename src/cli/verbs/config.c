#include "cli/stack_command.h"

ExitStatus verb_config(const Invocation *invocation)
{
    ComposeInput input = stack_command_input(invocation);
    input.name_by_directory = true;
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(LoadedStack) project = swarm_load(&input, diagnostics);
    console_print_diagnostics(&invocation->err, diagnostics, 0);
    if (!project)
        return EXIT_FAILED;

    json_auto_t *file = loaded_stack_export(project);
    (invocation->options->json ? console_print_json : console_print_yaml)(&invocation->out, file);
    return EXIT_DONE;
}
