#include "cli/stack_command.h"

#include <unistd.h>

static bool read_saved_plan(StackCommand *command)
{
    const Invocation *invocation = command->invocation;
    g_autoptr(GError) error = NULL;
    command->saved = saved_plan_read(invocation->options->saved_plan, environ, &error);
    if (!command->saved)
        return stack_command_report(command, error);

    const PlanSource *source = &command->saved->source;
    const char *environment = invocation->options->environment;
    if (environment && g_strcmp0(environment, source->environment) != 0)
        fail(&error, ERROR_INVALID, "the plan was saved for %s%s",
             source->environment ? "the environment " : "no environment",
             source->environment ?: "");
    else if (invocation->stack && source->project)
        fail(&error, ERROR_INVALID,
             "the plan says which of the project's stacks it is for; name none");
    else if (invocation->stack && !g_str_equal(invocation->stack, source->compose.stack))
        fail(&error, ERROR_INVALID, "the plan was saved for the stack %s", source->compose.stack);
    saved_plan_configure(command->saved, &command->options);
    return stack_command_report(command, error);
}

ExitStatus verb_apply(const Invocation *invocation)
{
    g_auto(StackCommand) command = stack_command_new(invocation);
    bool loaded = (!invocation->options->saved_plan || read_saved_plan(&command)) &&
                  stack_command_load(&command);
    return stack_command_deploy(
        &command, loaded,
        &(Wording){"Apply these changes?", invocation->options->only
                                               ? "is up to date in those services"
                                               : "is up to date"});
}
