#include "base/each.h"
#include "cli/stack_command.h"

/* One stack that is asked for by name is printed alone, so that the result is a stack file. */
static json_t *export_project(const Project *project, char *const *operands)
{
    g_autoptr(GPtrArray) chosen = project_chosen(project);
    if (operands[0] && !operands[1])
        return loaded_stack_export(((const ProjectStack *)chosen->pdata[0])->loaded);
    json_t *all = json_pack("{ssss*s{}}", "project", project->owner.project, "environment",
                            project->owner.environment, "stacks");
    EACH (const ProjectStack, stack, chosen)
        json_object_set_new(json_at(all, "stacks"), stack->name,
                            loaded_stack_export(stack->loaded));
    return all;
}

ExitStatus verb_config(const Invocation *invocation)
{
    g_auto(StackCommand) command = stack_command_new(invocation);
    if (!stack_command_load(&command))
        return EXIT_FAILED;
    json_auto_t *file = command.project ? export_project(command.project, invocation->operands)
                                        : loaded_stack_export(command.loaded);
    (invocation->options->json ? console_print_json : console_print_yaml)(&invocation->out, file);
    return EXIT_DONE;
}
