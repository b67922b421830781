/* The command line's side of a deploy: it shows each plan, asks, and says how it ended. */
#include "cli/stack_command.h"

#include "base/text.h"
#include "swarm/stack/deploy.h"

#define DEFAULT_TIMEOUT (5 * MINUTE)

typedef struct {
    StackCommand *command;
    const char *question;
} Prompt;

static void say(const StackCommand *command, const char *text)
{
    if (!text)
        return;
    fflush(stdout);
    console_print(&command->invocation->err, STYLE_YELLOW, "%s", text);
    console_end_line(&command->invocation->err);
}

static bool approve(const Plan *plan, Approval approval, void *data)
{
    static const char *const headings[] = {
        [APPROVAL_CHANGED] = "The stack has changed meanwhile. The plan is now:",
        [APPROVAL_UNDO] = "Taking the apply back, as --atomic asks:"};
    const Prompt *prompt = data;
    StackCommand *command = prompt->command;
    if (approval == APPROVAL_UNDO)
        stack_command_report(command, NULL);
    say(command, headings[approval]);
    if (!stack_command_show(command, plan))
        return false;

    fflush(stdout);
    g_autoptr(GError) error = NULL;
    return approval == APPROVAL_UNDO || !stack_command_will_ask(command, plan) ||
           console_confirm(&command->invocation->err, prompt->question, &error) ||
           stack_command_report(command, error);
}

static void print_success(const StackCommand *command, const Wording *wording)
{
    const Invocation *invocation = command->invocation;
    const Plan *plan = command->plan;
    bool waited = !invocation->options->detach && plan_watches_services(plan);
    if (invocation->options->json || !(plan->changes->len || waited))
        return;
    console_print(&invocation->out, STYLE_GREEN, "%s %s.", plan->desired->stack,
                  invocation->options->detach ? "is written; its tasks were not waited for"
                                              : wording->success);
    console_end_line(&invocation->out);
}

static DeployResult deploy(StackCommand *command, const Wording *wording)
{
    static const char *const endings[] = {
        [DEPLOY_ROLLED_BACK] = "The apply failed, and was taken back, but for any job that it ran.",
        [DEPLOY_UNDO_FAILED] = "The apply could not be taken back."};
    const Options *options = command->invocation->options;
    const DeployOptions how = {
        approve,
        &(Prompt){command, wording->question},
        .saved = command->saved,
        .lock_timeout = options_duration(options->lock_timeout, DEFAULT_TIMEOUT),
        .timeout = options_duration(options->timeout, DEFAULT_TIMEOUT),
        .detach = options->detach,
        .atomic = options->atomic,
        .cancel = command->invocation->cancel,
    };
    DeployResult result = stack_deploy(command->stack, &how, &command->plan, command->found);
    stack_command_report(command, NULL);
    say(command, endings[result]);
    if (deploy_succeeded(result))
        print_success(command, wording);
    return result;
}

ExitStatus stack_command_deploy(StackCommand *command, bool loaded, const Wording *wording)
{
    command->options.to_apply = true;
    DeployResult result =
        loaded && stack_command_connect(command) ? deploy(command, wording) : DEPLOY_REFUSED;
    stack_command_print_json(command, deploy_result_name(result));
    return command->problems->errors ? EXIT_FAILED : EXIT_DONE;
}
