/* cluster plan, and cluster apply, which goes on from it. */
#include "cli/cluster_command.h"

#include "cli/plan_output.h"
#include "swarm/cluster/apply.h"

#define DEFAULT_TIMEOUT (5 * MINUTE)

static bool has_changes(const ClusterCommand *command)
{
    return command->plan->report->changes->len > 0;
}

static bool show_plan(ClusterCommand *command, bool may_ask)
{
    const Invocation *invocation = command->invocation;
    Inventory *inventory =
        inventory_read(command->file, &command->access, invocation->options->prune);
    inventory->force = invocation->options->force;
    command->plan = cluster_plan_new(inventory);

    const Diagnostics *problems = command->plan->problems;
    const Console *console = plan_console(invocation, may_ask && has_changes(command));
    plan_print_changes(console, command->plan->report);
    bool clean = cluster_command_report(command, problems);
    plan_print_summary(console, command->plan->report, problems->errors,
                       problems->items->len - problems->errors);
    return clean;
}

static void print_document(const ClusterCommand *command, const char *result)
{
    if (!plan_prints_document(command->invocation))
        return;
    g_autoptr(Report) empty = report_new_for_cluster();
    plan_print_document(command->invocation, command->plan ? command->plan->report : empty,
                        command->problems, result);
}

ExitStatus verb_cluster_plan(const Invocation *invocation)
{
    g_auto(ClusterCommand) command = {0};
    bool planned = cluster_command_begin(&command, invocation) && show_plan(&command, false);
    print_document(&command, NULL);
    if (!planned)
        return EXIT_FAILED;
    return invocation->options->detailed_exitcode && has_changes(&command) ? EXIT_CHANGES
                                                                           : EXIT_DONE;
}

static void on_progress(const char *word, const char *what, void *console)
{
    console_print(console, g_str_equal(word, "waiting") ? STYLE_YELLOW : STYLE_DIM, "%-9s", word);
    console_print(console, STYLE_PLAIN, "%s", what);
    console_end_line(console);
}

/* Returns the result, as the JSON names it. */
static const char *apply(ClusterCommand *command, Diagnostics *found)
{
    const Invocation *invocation = command->invocation;
    const Options *options = invocation->options;
    if (!has_changes(command))
        return "unchanged";
    g_autoptr(GError) error = NULL;
    if (!options->yes && !console_confirm(&invocation->err, "Apply these changes?", &error)) {
        diagnose_failure(found, NOWHERE, error);
        return "refused";
    }

    fflush(invocation->out.file);
    const ClusterApplyOptions how = {options_duration(options->timeout, DEFAULT_TIMEOUT),
                                     on_progress, (void *)&invocation->err};
    if (!cluster_apply(command->plan, &how, found))
        return "failed";
    if (!options->json) {
        console_print(&invocation->out, STYLE_GREEN, "The cluster is up to date.");
        console_end_line(&invocation->out);
    }
    return "applied";
}

ExitStatus verb_cluster_apply(const Invocation *invocation)
{
    g_auto(ClusterCommand) command = {0};
    g_autoptr(Diagnostics) found = diagnostics_new();
    bool planned = cluster_command_begin(&command, invocation) &&
                   show_plan(&command, !invocation->options->yes);
    const char *result = planned ? apply(&command, found) : "refused";
    bool succeeded = cluster_command_report(&command, found);
    print_document(&command, result);
    return succeeded ? EXIT_DONE : EXIT_FAILED;
}
