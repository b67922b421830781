#include "cli/stack_command.h"

#include "base/units.h"
#include "cli/plan_output.h"
#include "swarm/apply/read_cluster.h"

#include <unistd.h>

/* Smaller stack files load too fast for reading ahead to help. */
#define READ_AHEAD_SIZE (16 * KIB)

/* Never read. It keeps these reachable, so that a leak checker reports only real leaks. */
static volatile struct {
    const void *plan, *model;
} kept_until_exit;

Deployment deployment_new(const Invocation *invocation)
{
    const Options *options = invocation->options;
    Progress *progress = progress_new(&invocation->err);
    char *author = stack_author();
    return (Deployment){
        .invocation = invocation,
        .options.plan = {.prune = options->prune,
                         .force = options->force,
                         .resume = options->resume,
                         .with_registry_auth = options->with_registry_auth,
                         .skip_jobs = options->skip_jobs,
                         .author = author},
        .options.resolve_image = resolve_image_parse(options->resolve_image ?: ""),
        .options.only = options->only,
        .options.observer = progress_observer(progress),
        .problems = diagnostics_new(),
        .found = diagnostics_new(),
        .progress = progress,
        .author = author,
    };
}

void deployment_clear(Deployment *deployment)
{
    stack_free(deployment->stack);
    engine_free(deployment->engine);
    g_clear_error(&deployment->engine_fault);
    /* The program ends here, and freeing a large plan takes a fifth of its time. */
    kept_until_exit.plan = deployment->plan;
    kept_until_exit.model = deployment->project;
    docker_settings_free(deployment->settings);
    desired_free(deployment->named);
    saved_plan_free(deployment->saved);
    g_free(deployment->author);
    progress_free(deployment->progress);
    diagnostics_free(deployment->found);
    diagnostics_free(deployment->problems);
}

ComposeInput deployment_input(const Invocation *invocation)
{
    const Options *options = invocation->options;
    return (ComposeInput){invocation->stack, options->files, options->env_files,
                          options->profiles, options->only,  environ};
}

bool deployment_report(Deployment *deployment, const GError *error)
{
    if (error)
        diagnose_failure(deployment->found, NOWHERE, error);
    /* A second plan repeats the warnings of the first, and the list drops repeats. */
    guint printed = deployment->problems->items->len;
    diagnostics_add_all(deployment->problems, deployment->found);
    console_print_diagnostics(&deployment->invocation->err, deployment->problems, printed);
    diagnostics_clear(deployment->found);
    return !deployment->problems->errors;
}

/* Tries once, however often it is called. */
static bool open_engine(Deployment *deployment)
{
    if (deployment->engine || deployment->engine_fault)
        return deployment->engine != NULL;
    const Invocation *invocation = deployment->invocation;
    const Options *options = invocation->options;
    const EngineChoice choice = {options->host,       options->context, options->tls,
                                 options->tls_verify, options->ca_file, options->cert_file,
                                 options->key_file};
    deployment->settings = docker_settings_load(environ, &deployment->engine_fault);
    if (deployment->settings)
        deployment->engine =
            engine_connect(&choice, deployment->settings,
                           options_duration(options->request_timeout, 0) ?: DEFAULT_REQUEST_TIMEOUT,
                           invocation->cancel, &deployment->engine_fault);
    return deployment->engine != NULL;
}

/* An engine takes about as long to list a stack's services as berth takes to load them. */
static void read_ahead(Deployment *deployment, const ComposeInput *input)
{
    if (!deployment->invocation->options->snapshot &&
        compose_input_size(input) >= READ_AHEAD_SIZE && open_engine(deployment))
        engine_read_ahead(deployment->engine);
}

bool deployment_load(Deployment *deployment)
{
    const ComposeInput input =
        deployment->saved ? deployment->saved->input : deployment_input(deployment->invocation);
    read_ahead(deployment, &input);
    deployment->project = swarm_load(&input, deployment->found);
    return deployment_report(deployment, NULL);
}

bool deployment_connect(Deployment *deployment)
{
    if (!open_engine(deployment))
        return deployment_report(deployment, deployment->engine_fault);

    if (!deployment->project) {
        g_autofree char *name = g_utf8_make_valid(deployment->invocation->stack ?: "", -1);
        deployment->named = desired_new(name, NULL);
    }
    deployment->stack =
        stack_new(deployment->engine, deployment->settings,
                  deployment->project ? deployment->project->desired : deployment->named,
                  &deployment->options, deployment->found);
    if (deployment->saved)
        saved_plan_assume(deployment->saved, deployment->stack);
    return true;
}

bool deployment_will_ask(const Deployment *deployment, const Plan *plan)
{
    return deployment->options.to_apply && plan->changes->len &&
           !deployment->invocation->options->yes && !deployment->saved;
}

bool deployment_show(Deployment *deployment, const Plan *plan)
{
    const Invocation *invocation = deployment->invocation;
    const Console *console = plan_console(invocation, deployment_will_ask(deployment, plan));
    g_autoptr(Report) report = console ? plan_report(plan, invocation->options->show_env) : NULL;
    plan_print_changes(console, report);
    diagnostics_add_all(deployment->found, plan->problems);
    unsigned errors = deployment->found->errors;
    deployment_report(deployment, NULL);
    plan_print_summary(console, report, errors,
                       plan->problems->items->len - plan->problems->errors);
    return !errors;
}

bool deployment_plan(Deployment *deployment)
{
    if (!deployment_connect(deployment))
        return false;
    g_autoptr(GError) error = NULL;
    deployment->plan = stack_plan(deployment->stack, &error);
    return deployment->plan ? deployment_show(deployment, deployment->plan)
                            : deployment_report(deployment, error);
}

Snapshot *deployment_read(Deployment *deployment)
{
    g_autoptr(GError) error = NULL;
    Snapshot *snapshot =
        deployment_connect(deployment) ? stack_read(deployment->stack, &error) : NULL;
    deployment_report(deployment, error);
    return snapshot;
}

void deployment_print_json(const Deployment *deployment, const char *result)
{
    const Invocation *invocation = deployment->invocation;
    if (!invocation->options->json)
        return;
    g_autoptr(Report) report = deployment->plan
                                   ? plan_report(deployment->plan, invocation->options->show_env)
                                   : report_new_for_stack(NULL);
    plan_print_json(&invocation->out, report, deployment->problems, result);
}
