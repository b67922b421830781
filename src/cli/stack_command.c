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

StackCommand stack_command_new(const Invocation *invocation)
{
    const Options *options = invocation->options;
    Progress *progress = progress_new(&invocation->err);
    char *author = stack_author();
    return (StackCommand){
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

void stack_command_clear(StackCommand *command)
{
    stack_free(command->stack);
    engine_free(command->engine);
    g_clear_error(&command->engine_error);
    /* The program ends here, and freeing a large plan takes a fifth of its time. */
    kept_until_exit.plan = command->plan;
    kept_until_exit.model = command->loaded;
    docker_settings_free(command->settings);
    desired_free(command->named);
    saved_plan_free(command->saved);
    g_free(command->author);
    progress_free(command->progress);
    diagnostics_free(command->found);
    diagnostics_free(command->problems);
}

ComposeInput stack_command_input(const Invocation *invocation)
{
    const Options *options = invocation->options;
    return (ComposeInput){invocation->stack, options->files, options->env_files,
                          options->profiles, options->only,  environ};
}

bool stack_command_report(StackCommand *command, const GError *error)
{
    if (error)
        diagnose_failure(command->found, NOWHERE, error);
    /* A second plan repeats the warnings of the first, and the list drops repeats. */
    guint printed = command->problems->items->len;
    diagnostics_add_all(command->problems, command->found);
    console_print_diagnostics(&command->invocation->err, command->problems, printed);
    diagnostics_clear(command->found);
    return !command->problems->errors;
}

/* Tries once, however often it is called. */
static bool open_engine(StackCommand *command)
{
    if (command->engine || command->engine_error)
        return command->engine != NULL;
    const Invocation *invocation = command->invocation;
    const Options *options = invocation->options;
    const EngineChoice choice = {options->host,       options->context, options->tls,
                                 options->tls_verify, options->ca_file, options->cert_file,
                                 options->key_file};
    command->settings = docker_settings_load(environ, &command->engine_error);
    if (command->settings)
        command->engine =
            engine_connect(&choice, command->settings,
                           options_duration(options->request_timeout, 0) ?: DEFAULT_REQUEST_TIMEOUT,
                           invocation->cancel, &command->engine_error);
    return command->engine != NULL;
}

/* An engine takes about as long to list a stack's services as berth takes to load them. */
static void read_ahead(StackCommand *command, const ComposeInput *input)
{
    if (!command->invocation->options->snapshot && compose_input_size(input) >= READ_AHEAD_SIZE &&
        open_engine(command))
        engine_read_ahead(command->engine);
}

bool stack_command_load(StackCommand *command)
{
    const ComposeInput input =
        command->saved ? command->saved->input : stack_command_input(command->invocation);
    read_ahead(command, &input);
    command->loaded = swarm_load(&input, command->found);
    return stack_command_report(command, NULL);
}

bool stack_command_connect(StackCommand *command)
{
    if (!open_engine(command))
        return stack_command_report(command, command->engine_error);

    if (!command->loaded) {
        g_autofree char *name = g_utf8_make_valid(command->invocation->stack ?: "", -1);
        command->named = desired_new(name, NULL);
    }
    command->stack = stack_new(command->engine, command->settings,
                               command->loaded ? command->loaded->desired : command->named,
                               &command->options, command->found);
    if (command->saved)
        saved_plan_assume(command->saved, command->stack);
    return true;
}

bool stack_command_will_ask(const StackCommand *command, const Plan *plan)
{
    return command->options.to_apply && plan->changes->len && !command->invocation->options->yes &&
           !command->saved;
}

bool stack_command_show(StackCommand *command, const Plan *plan)
{
    const Invocation *invocation = command->invocation;
    const Console *console = plan_console(invocation, stack_command_will_ask(command, plan));
    g_autoptr(Report) report = console ? plan_report(plan, invocation->options->show_env) : NULL;
    plan_print_changes(console, report);
    diagnostics_add_all(command->found, plan->problems);
    unsigned errors = command->found->errors;
    stack_command_report(command, NULL);
    plan_print_summary(console, report, errors,
                       plan->problems->items->len - plan->problems->errors);
    return !errors;
}

bool stack_command_plan(StackCommand *command)
{
    if (!stack_command_connect(command))
        return false;
    g_autoptr(GError) error = NULL;
    command->plan = stack_plan(command->stack, &error);
    return command->plan ? stack_command_show(command, command->plan)
                         : stack_command_report(command, error);
}

Snapshot *stack_command_read(StackCommand *command)
{
    g_autoptr(GError) error = NULL;
    Snapshot *snapshot = stack_command_connect(command) ? stack_read(command->stack, &error) : NULL;
    stack_command_report(command, error);
    return snapshot;
}

void stack_command_print_json(const StackCommand *command, const char *result)
{
    const Invocation *invocation = command->invocation;
    if (!invocation->options->json)
        return;
    g_autoptr(Report) report = command->plan
                                   ? plan_report(command->plan, invocation->options->show_env)
                                   : report_new_for_stack(NULL);
    plan_print_json(&invocation->out, report, command->problems, result);
}
