#include "cli/stack_command.h"
#include "swarm/stack/inspect.h"

ExitStatus verb_export(const Invocation *invocation)
{
    g_auto(StackCommand) command = stack_command_new(invocation);
    const char *stack = stack_command_one(&command);
    if (!stack)
        return EXIT_FAILED;
    g_autoptr(GError) error = NULL;
    g_autoptr(ImageFinder) finder = stack_command_image_finder(&command);
    json_auto_t *file = stack_export(command.engine, finder, stack, command.found, &error);
    if (!stack_command_report(&command, error))
        return EXIT_FAILED;
    (invocation->options->json ? console_print_json : console_print_yaml)(&invocation->out, file);
    return EXIT_DONE;
}
