/* From a plan that has been shown to the end of an apply. */
#include "cli/stack_command.h"

#include "base/text.h"

#define DEFAULT_TIMEOUT (5 * MINUTE)
#define NOT_TAKEN_BACK "The apply could not be taken back."

static bool confirm(const Deployment *deployment, const char *question, GError **error)
{
    return !deployment_will_ask(deployment, deployment->plan) ||
           console_confirm(&deployment->invocation->err, question, error);
}

static void say(const Deployment *deployment, const char *text)
{
    fflush(stdout);
    console_print(&deployment->invocation->err, STYLE_YELLOW, "%s", text);
    console_end_line(&deployment->invocation->err);
}

/* Takes the lock and plans again under it. A plan that has changed is shown, and asked about. */
static bool lock_and_review(Deployment *deployment, const char *question, GError **error)
{
    int64_t patience =
        options_duration(deployment->invocation->options->lock_timeout, DEFAULT_TIMEOUT);
    fflush(stdout);
    if (!stack_lock(deployment->stack, patience, error))
        return false;
    if (stack_plan_holds(deployment->stack, deployment->plan))
        return true;
    Plan *again = stack_plan(deployment->stack, error);
    if (!again)
        return false;

    json_auto_t *before = plan_outline(deployment->plan);
    json_auto_t *after = plan_outline(again);
    plan_free(deployment->plan);
    deployment->plan = again;
    if (deployment->saved && !saved_plan_check(deployment->saved, again, error))
        return false;
    if (json_same(before, after) && !again->problems->errors)
        return true;
    say(deployment, "The stack has changed meanwhile. The plan is now:");
    return deployment_show(deployment, again) && confirm(deployment, question, error);
}

static bool apply(Deployment *deployment, const Plan *plan)
{
    const Options *options = deployment->invocation->options;
    g_autoptr(Diagnostics) failures = diagnostics_new();
    fflush(stdout);
    bool applied = stack_apply(deployment->stack, plan, options->detach,
                               options_duration(options->timeout, DEFAULT_TIMEOUT), failures);
    diagnostics_add_all(deployment->found, failures);
    deployment_report(deployment, NULL);
    return applied;
}

/* Returns whether the stack is back as it was. */
static bool undo(Deployment *deployment)
{
    g_autoptr(GError) error = NULL;
    if (!deployment->plan->revision || cancel_requested(deployment->invocation->cancel))
        return false;
    say(deployment, "Taking the apply back, as --atomic asks:");
    g_autoptr(Plan) plan = stack_plan_undo(deployment->stack, deployment->plan, &error);
    if (!plan) {
        bool nothing_written = error->code == ERROR_NOT_FOUND;
        deployment_report(deployment, nothing_written ? NULL : error);
        if (!nothing_written)
            say(deployment, NOT_TAKEN_BACK);
        return nothing_written;
    }
    bool undone =
        deployment_show(deployment, plan) && (!plan->changes->len || apply(deployment, plan));
    say(deployment, undone ? "The apply failed, and was taken back, but for any job that it ran."
                           : NOT_TAKEN_BACK);
    return undone;
}

static void print_success(const Deployment *deployment, const Wording *wording)
{
    const Invocation *invocation = deployment->invocation;
    const Plan *plan = deployment->plan;
    bool waited = !invocation->options->detach && !json_is_blank(plan_watched(plan));
    if (invocation->options->json || !(plan->changes->len || waited))
        return;
    console_print(&invocation->out, STYLE_GREEN, "%s %s.", plan->desired->stack,
                  invocation->options->detach ? "is written; its tasks were not waited for"
                                              : wording->success);
    console_end_line(&invocation->out);
}

/* Returns the result that --json gives. */
static const char *carry_out(Deployment *deployment, const Wording *wording)
{
    g_autoptr(GError) error = NULL;
    if (!confirm(deployment, wording->question, &error) ||
        (plan_has_work(deployment->plan) &&
         !lock_and_review(deployment, wording->question, &error))) {
        deployment_report(deployment, error);
        return "refused";
    }
    if (!apply(deployment, deployment->plan))
        return deployment->invocation->options->atomic && undo(deployment) ? "rolled-back"
                                                                           : "failed";
    print_success(deployment, wording);
    return deployment->plan->changes->len ? "applied" : "unchanged";
}

ExitStatus deployment_conclude(Deployment *deployment, bool loaded, const Wording *wording)
{
    deployment->options.to_apply = true;
    const char *result =
        loaded && deployment_plan(deployment) ? carry_out(deployment, wording) : "refused";
    deployment_print_json(deployment, result);
    return deployment->problems->errors ? EXIT_FAILED : EXIT_DONE;
}
