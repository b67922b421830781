#include "cli/deployment.h"

#include "base/words.h"
#include "cli/plan_text.h"

#include <unistd.h>

#define DEFAULT_TIMEOUT (5 * MINUTE)

Deployment deployment_new(const Invocation *invocation)
{
    const Options *options = invocation->options;
    Progress *progress = progress_new(&invocation->err);
    const char *resolve = options->resolve_image ?: "always";
    return (Deployment){
        .invocation = invocation,
        .options.plan = {.prune = options->prune,
                         .resume = options->resume,
                         .with_registry_auth = options->with_registry_auth},
        .options.resolve_image = g_str_equal(resolve, "never")     ? RESOLVE_NEVER
                                 : g_str_equal(resolve, "changed") ? RESOLVE_CHANGED
                                                                   : RESOLVE_ALWAYS,
        .options.observer = progress_observer(progress),
        .problems = diagnostics_new(),
        .progress = progress,
    };
}

void deployment_clear(Deployment *deployment)
{
    plan_free(deployment->plan);
    stack_free(deployment->stack);
    engine_free(deployment->engine);
    docker_settings_free(deployment->settings);
    project_free(deployment->project);
    progress_free(deployment->progress);
    diagnostics_free(deployment->problems);
}

ComposeInput deployment_input(const Invocation *invocation)
{
    const Options *options = invocation->options;
    return (ComposeInput){invocation->stack, options->files, options->env_files, options->profiles,
                          environ};
}

/* Prints `found`, and keeps it for the JSON. Returns whether all is still well. */
static bool report(Deployment *deployment, const Diagnostics *found)
{
    console_print_diagnostics(&deployment->invocation->err, found);
    diagnostics_add_all(deployment->problems, found);
    return !deployment->problems->errors;
}

bool deployment_load(Deployment *deployment)
{
    const ComposeInput input = deployment_input(deployment->invocation);
    g_autoptr(Diagnostics) found = diagnostics_new();
    deployment->project = compose_load(&input, found);
    deployment->desired = deployment->project ? deployment->project->desired : NULL;
    return report(deployment, found);
}

static bool connect_engine(Deployment *deployment, GError **error)
{
    const Options *options = deployment->invocation->options;
    const EngineChoice choice = {options->host,       options->context, options->tls,
                                 options->tls_verify, options->ca_file, options->cert_file,
                                 options->key_file};
    deployment->settings = docker_settings_load(environ, error);
    if (deployment->settings)
        deployment->engine =
            engine_connect(&choice, deployment->settings,
                           options_duration(options->request_timeout, 0) ?: DEFAULT_REQUEST_TIMEOUT,
                           deployment->invocation->cancel, error);
    return deployment->engine != NULL;
}

static bool will_ask(const Deployment *deployment)
{
    bool writes = deployment->options.to_apply || deployment->options.plan.destroy;
    return writes && deployment->plan->changes->len && !deployment->invocation->options->yes;
}

bool deployment_plan(Deployment *deployment)
{
    const Invocation *invocation = deployment->invocation;
    g_autoptr(Diagnostics) found = diagnostics_new();
    g_autoptr(GError) error = NULL;
    if (connect_engine(deployment, &error)) {
        deployment->stack = stack_new(deployment->engine, deployment->settings, deployment->desired,
                                      &deployment->options, found);
        deployment->plan = stack_plan(deployment->stack, &error);
    }
    if (!deployment->plan) {
        diagnose_failure(found, NOWHERE, error);
        return report(deployment, found);
    }

    /* Under --json, stdout is for the object alone, but nobody should agree to a plan unseen. */
    const Console *console = !invocation->options->json ? &invocation->out
                             : will_ask(deployment)     ? &invocation->err
                                                        : NULL;
    if (console)
        plan_print_changes(console, deployment->plan, invocation->options->show_env);
    diagnostics_add_all(found, deployment->plan->problems);
    bool clean = report(deployment, found);
    if (console)
        plan_print_summary(console, deployment->plan, found);
    return clean;
}

static bool confirm(const Invocation *invocation, const char *question, Diagnostics *found)
{
    if (!isatty(STDIN_FILENO)) {
        diagnose_error(found, NOWHERE,
                       "there is no terminal to ask on, so nothing was changed; add --yes");
        return false;
    }
    fflush(invocation->out.file);
    console_end_line(&invocation->err);
    console_print(&invocation->err, STYLE_BOLD, "%s [y/N] ", question);
    fflush(invocation->err.file);

    char answer[16] = "";
    bool answered = fgets(answer, sizeof answer, stdin);
    g_autofree char *word = g_ascii_strdown(g_strstrip(answer), -1);
    if (answered && g_strv_contains(WORDS("y", "yes"), word))
        return true;
    if (!answered)
        console_end_line(&invocation->err);
    diagnose_error(found, NOWHERE, "not confirmed, so nothing was changed");
    return false;
}

static void print_success(const Deployment *deployment)
{
    const Invocation *invocation = deployment->invocation;
    const Plan *plan = deployment->plan;
    bool waited = !invocation->options->detach && !json_is_blank(plan->watched);
    if (invocation->options->json || !(plan->changes->len || waited))
        return;
    console_print(&invocation->out, STYLE_GREEN, "%s %s.", plan->desired->stack,
                  plan->options.destroy         ? "is removed"
                  : invocation->options->detach ? "is applied; its tasks were not waited for"
                                                : "is up to date");
    console_end_line(&invocation->out);
}

ExitStatus deployment_conclude(Deployment *deployment, bool planned, const char *question)
{
    const Options *options = deployment->invocation->options;
    g_autoptr(Diagnostics) found = diagnostics_new();
    const char *result = "refused";
    if (planned && (!will_ask(deployment) || confirm(deployment->invocation, question, found))) {
        fflush(deployment->invocation->out.file);
        bool applied = stack_apply(deployment->stack, deployment->plan, options->detach,
                                   options_duration(options->timeout, DEFAULT_TIMEOUT), found);
        result = !applied ? "failed" : deployment->plan->changes->len ? "applied" : "unchanged";
    }
    bool succeeded = report(deployment, found);
    if (succeeded)
        print_success(deployment);
    deployment_print_json(deployment, result);
    return succeeded ? EXIT_DONE : EXIT_FAILED;
}

void deployment_print_json(const Deployment *deployment, const char *result)
{
    const Invocation *invocation = deployment->invocation;
    if (!invocation->options->json)
        return;
    json_auto_t *object =
        plan_to_json(deployment->plan, deployment->problems, invocation->options->show_env);
    json_put(object, "result", json_string(result));
    console_print_json(&invocation->out, object);
}
