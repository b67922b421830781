/* The command line's side of a deploy: it shows each plan, asks, and says how it ended. */
#include "cli/stack_command.h"

#include "base/text.h"
#include "swarm/stack/deploy.h"

#define DEFAULT_TIMEOUT (5 * MINUTE)

typedef struct {
    Deployment *deployment;
    const char *question;
} Prompt;

static void say(const Deployment *deployment, const char *text)
{
    if (!text)
        return;
    fflush(stdout);
    console_print(&deployment->invocation->err, STYLE_YELLOW, "%s", text);
    console_end_line(&deployment->invocation->err);
}

static bool approve(const Plan *plan, Approval approval, void *data)
{
    static const char *const headings[] = {
        [APPROVAL_CHANGED] = "The stack has changed meanwhile. The plan is now:",
        [APPROVAL_UNDO] = "Taking the apply back, as --atomic asks:"};
    const Prompt *prompt = data;
    Deployment *deployment = prompt->deployment;
    if (approval == APPROVAL_UNDO)
        deployment_report(deployment, NULL);
    say(deployment, headings[approval]);
    if (!deployment_show(deployment, plan))
        return false;

    fflush(stdout);
    g_autoptr(GError) error = NULL;
    return approval == APPROVAL_UNDO || !deployment_will_ask(deployment, plan) ||
           console_confirm(&deployment->invocation->err, prompt->question, &error) ||
           deployment_report(deployment, error);
}

static void print_success(const Deployment *deployment, const Wording *wording)
{
    const Invocation *invocation = deployment->invocation;
    const Plan *plan = deployment->plan;
    bool waited = !invocation->options->detach && plan_watches_services(plan);
    if (invocation->options->json || !(plan->changes->len || waited))
        return;
    console_print(&invocation->out, STYLE_GREEN, "%s %s.", plan->desired->stack,
                  invocation->options->detach ? "is written; its tasks were not waited for"
                                              : wording->success);
    console_end_line(&invocation->out);
}

static DeployResult deploy(Deployment *deployment, const Wording *wording)
{
    static const char *const endings[] = {
        [DEPLOY_ROLLED_BACK] = "The apply failed, and was taken back, but for any job that it ran.",
        [DEPLOY_UNDO_FAILED] = "The apply could not be taken back."};
    const Options *options = deployment->invocation->options;
    const DeployOptions how = {
        approve,
        &(Prompt){deployment, wording->question},
        .saved = deployment->saved,
        .lock_timeout = options_duration(options->lock_timeout, DEFAULT_TIMEOUT),
        .timeout = options_duration(options->timeout, DEFAULT_TIMEOUT),
        .detach = options->detach,
        .atomic = options->atomic,
        .cancel = deployment->invocation->cancel,
    };
    DeployResult result =
        stack_deploy(deployment->stack, &how, &deployment->plan, deployment->found);
    deployment_report(deployment, NULL);
    say(deployment, endings[result]);
    if (deploy_succeeded(result))
        print_success(deployment, wording);
    return result;
}

ExitStatus deployment_conclude(Deployment *deployment, bool loaded, const Wording *wording)
{
    deployment->options.to_apply = true;
    DeployResult result =
        loaded && deployment_connect(deployment) ? deploy(deployment, wording) : DEPLOY_REFUSED;
    deployment_print_json(deployment, deploy_result_name(result));
    return deployment->problems->errors ? EXIT_FAILED : EXIT_DONE;
}
