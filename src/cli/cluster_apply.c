/* The command line's side of a change to a cluster: it shows the plan, asks, and applies. */
#include "cli/cluster_command.h"

#include "cli/plan_output.h"
#include "swarm/cluster/apply.h"

bool cluster_command_show(ClusterCommand *command, bool may_ask)
{
    const Report *report = command->plan->report;
    const Diagnostics *problems = command->plan->problems;
    const Console *console =
        plan_console(command->invocation, may_ask && report_has_changes(report));
    plan_print_changes(console, report);
    bool clean = cluster_command_report(command, problems);
    plan_print_summary(console, report, problems->errors, problems->items->len - problems->errors);
    return clean;
}

void cluster_command_print_plan(const ClusterCommand *command, const char *result)
{
    if (!plan_prints_document(command->invocation))
        return;
    g_autoptr(Report) empty = report_new_for_cluster();
    plan_print_document(command->invocation, command->plan ? command->plan->report : empty,
                        command->problems, result);
}

static void on_progress(const char *word, const char *what, void *console)
{
    console_print(console, g_str_equal(word, "waiting") ? STYLE_YELLOW : STYLE_DIM, "%-9s", word);
    console_print(console, STYLE_PLAIN, "%s", what);
    console_end_line(console);
}

/* Returns the result, as the JSON names it. */
static const char *apply(ClusterCommand *command, const char *success, Diagnostics *found)
{
    const Invocation *invocation = command->invocation;
    const Options *options = invocation->options;
    bool changes = report_has_changes(command->plan->report);
    if (!changes && !command->plan->entry)
        return "unchanged";
    g_autoptr(GError) error = NULL;
    if (changes && !options->yes &&
        !console_confirm(&invocation->err, "Apply these changes?", &error)) {
        diagnose_failure(found, NOWHERE, error);
        return "refused";
    }

    fflush(invocation->out.file);
    const ClusterApplyOptions how = {options_duration(options->timeout, DEFAULT_TIMEOUT),
                                     on_progress, (void *)&invocation->err};
    if (!cluster_apply(command->plan, &how, found))
        return "failed";
    if (!options->json) {
        console_print(&invocation->out, STYLE_GREEN, "%s", success);
        console_end_line(&invocation->out);
    }
    return changes ? "applied" : "unchanged";
}

ExitStatus cluster_command_apply(ClusterCommand *command, const char *success)
{
    g_autoptr(Diagnostics) found = diagnostics_new();
    bool planned =
        command->plan && cluster_command_show(command, !command->invocation->options->yes);
    const char *result = planned ? apply(command, success, found) : "refused";
    bool succeeded = cluster_command_report(command, found);
    cluster_command_print_plan(command, result);
    return succeeded ? EXIT_DONE : EXIT_FAILED;
}
