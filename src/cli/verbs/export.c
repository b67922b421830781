#include "cli/stack_command.h"

ExitStatus verb_export(const Invocation *invocation)
{
    g_auto(StackCommand) command = stack_command_new(invocation);
    g_autoptr(GError) error = NULL;
    json_auto_t *file =
        stack_command_connect(&command) ? stack_export(command.stack, &error) : NULL;
    if (!stack_command_report(&command, error))
        return EXIT_FAILED;
    (invocation->options->json ? console_print_json : console_print_yaml)(&invocation->out, file);
    return EXIT_DONE;
}
