#include "report/text.h"

#include "base/each.h"
#include "base/text.h"

enum { INDENT = 4, PLATFORM_COLUMN = 26, NOTE_COLUMN = 44 };

/* The least width of the column of field titles. */
enum { STACK_TITLES = 11, CLUSTER_TITLES = 18 };

static const struct {
    const char *sign;
    Style style;
    bool always_counted; /* in the summary, even if there is none */
} actions[ACTIONS] = {
    [ACTION_CREATE] = {"+", STYLE_GREEN, true}, [ACTION_UPDATE] = {"~", STYLE_YELLOW, true},
    [ACTION_REPLACE] = {"±", STYLE_RED},        [ACTION_REMOVE] = {"-", STYLE_RED, true},
    [ACTION_SKIP] = {"=", STYLE_YELLOW},
};

static int write_values(const StyledText *out, const char *before, const char *after)
{
    int columns = styled_print(out, STYLE_RED, "%s", *before ? before : "(no value)");
    columns += styled_print(out, STYLE_PLAIN, " -> ");
    return columns + styled_print(out, STYLE_GREEN, "%s", *after ? after : "(no value)");
}

static int write_entry(const StyledText *out, const ReportField *field, bool is_new)
{
    if (field->before && field->after) {
        int columns = styled_print(out, STYLE_YELLOW, "~ %s: ", field->entry);
        return columns + write_values(out, field->before, field->after);
    }
    const char *value = field->before ?: field->after, *colon = *value ? ": " : "";
    if (is_new)
        return styled_print(out, STYLE_PLAIN, "%s%s%s", field->entry, colon, value);
    Action action = field->before ? ACTION_REMOVE : ACTION_CREATE;
    return styled_print(out, actions[action].style, "%s %s%s%s", actions[action].sign, field->entry,
                        colon, value);
}

static int write_title(const StyledText *out, const char *title, int width)
{
    return styled_print(out, STYLE_PLAIN, "%*s%-*s  ", INDENT, "", width, title);
}

/* Ends the line that stands at `column`. */
static void write_field(const StyledText *out, int column, const ReportField *field, bool is_new)
{
    if (field->entry)
        column += write_entry(out, field, is_new);
    else if (is_new)
        column += styled_print(out, STYLE_PLAIN, "%s", field->after);
    else
        column += write_values(out, field->before ?: "(not set)", field->after ?: "(not set)");

    if (field->drift == DRIFT_YES) {
        styled_pad(out, column, NOTE_COLUMN);
        styled_print(out, STYLE_YELLOW, "changed outside berth");
    } else if (field->reason) {
        styled_pad(out, column, NOTE_COLUMN);
        styled_print(out, STYLE_DIM, "%s", field->reason);
    }
    styled_end_line(out);
}

static void write_service(const StyledText *out, const ReportService *service, int width)
{
    g_auto(GStrv) phrases = task_counts_describe(&service->tasks);
    g_autofree char *text = g_strjoinv(", ", phrases);
    write_title(out, "service", width);
    styled_print(out, STYLE_PLAIN, "%s: ", service->name);
    styled_print(out, STYLE_YELLOW, "%s", text);
    styled_end_line(out);
}

/* Ends the heading, which stands at `column`, with the notes. The fields follow below it. */
static void write_details(const StyledText *out, int column, const ReportChange *change, int width)
{
    if (change->notes->len)
        styled_pad(out, column, NOTE_COLUMN);
    EACH (const char, note, change->notes)
        styled_print(out, change->restarts == RESTARTS_NO ? STYLE_DIM : STYLE_YELLOW, "%s%s",
                     note_index ? "; " : "", note);
    styled_end_line(out);

    EACH (const ReportField, field, change->fields)
        width = MAX(width, (int)strlen(field->title));
    const char *previous = "";
    EACH (const ReportField, field, change->fields) {
        const char *title = g_str_equal(field->key, previous) ? "" : field->title;
        write_field(out, write_title(out, title, width), field, change->action == ACTION_CREATE);
        previous = field->key;
    }
    EACH (const ReportService, service, change->services)
        write_service(out, service, width);
}

static int write_kind(const StyledText *out, const ReportChange *change, int width)
{
    return styled_print(out, actions[change->action].style, "%s %-*s", actions[change->action].sign,
                        width, change->kind);
}

void report_write_change(const StyledText *out, const ReportChange *change)
{
    int column = write_kind(out, change, MAX((int)sizeof "service", (int)strlen(change->kind) + 1));
    column += styled_print(out, STYLE_BOLD, "%s", change->name);
    write_details(out, column, change, STACK_TITLES);
}

void report_write_diff_notes(const StyledText *out, const ReportDiff *diff)
{
    if (diff->omitted) {
        styled_print(out, STYLE_DIM, "%*s(%u more line%s)", INDENT, "", diff->omitted,
                     plural(diff->omitted));
        styled_end_line(out);
    }
    if (diff->note) {
        styled_print(out, STYLE_DIM, "%*s(%s)", INDENT, "", diff->note);
        styled_end_line(out);
    }
}

static void write_diff(const StyledText *out, const ReportDiff *diff)
{
    EACH (const char, line, diff->lines) {
        Style style = *line == '+' ? STYLE_GREEN : *line == '-' ? STYLE_RED : STYLE_DIM;
        styled_print(out, style, "%*s%s", INDENT, "", line);
        styled_end_line(out);
    }
    report_write_diff_notes(out, diff);
}

static void write_stack(const StyledText *out, const Report *report)
{
    if (report->cause) {
        styled_print(out, STYLE_BOLD, "The %s:", report->cause);
        styled_end_line(out);
    }
    EACH (const ReportChange, change, report->changes) {
        report_write_change(out, change);
        if (change->diff)
            write_diff(out, change->diff);
    }
    styled_end_line(out);
}

static void write_project(const StyledText *out, const Report *report)
{
    EACH (const Report, stack, report->stacks) {
        if (!stack->changes->len)
            continue;
        styled_print(out, STYLE_BOLD, "%s", stack->stack);
        if (report->environment)
            styled_print(out, STYLE_PLAIN, " (%s)", report->environment);
        guint count = g_strv_length(stack->after);
        g_autofree char *after = count > STACKS_NAMED ? g_strdup_printf("%u other stacks", count)
                                                      : g_strjoinv(", ", stack->after);
        styled_print(out, STYLE_PLAIN,
                     "%s%s%s:", stack->destroy && !report->destroy ? ", no longer listed" : "",
                     count ? ", after " : "", after);
        styled_end_line(out);
        write_stack(out, stack);
    }
}

static void write_node_state(const StyledText *out, const ReportNode *node)
{
    styled_print(out, STYLE_DIM, "%s, %s%s%s", node->role ?: "", node->state ?: "",
                 g_strcmp0(node->availability, "drain") == 0   ? ", drained"
                 : g_strcmp0(node->availability, "pause") == 0 ? ", paused"
                                                               : "",
                 node->listed ? "" : ", unlisted");
}

/* `change` is NULL for a node that stays as it is. */
static void write_node(const StyledText *out, const ReportNode *node, const ReportChange *change)
{
    int column =
        change ? write_kind(out, change, sizeof "node") : styled_print(out, STYLE_PLAIN, "  node ");
    column += styled_print(out, change ? STYLE_BOLD : STYLE_PLAIN, "%s", node->name);
    column = styled_pad(out, column, PLATFORM_COLUMN);
    column += styled_print(out, STYLE_PLAIN, "%s", node->platform ?: "(no answer)");
    if (change) {
        write_details(out, column, change, CLUSTER_TITLES);
        return;
    }
    if (node->id) {
        styled_pad(out, column, NOTE_COLUMN);
        write_node_state(out, node);
    }
    styled_end_line(out);
}

/* Every node has a line, so that its CPU shows. */
static void write_cluster(const StyledText *out, const Report *report)
{
    const ReportChange *swarm = report_find_change(report, "swarm", "swarm");
    if (swarm)
        write_details(out, write_kind(out, swarm, 0), swarm, CLUSTER_TITLES);
    EACH (const ReportNode, node, report->nodes)
        write_node(out, node, report_find_change(report, "node", node->name));
    styled_end_line(out);
}

void report_write_changes(const StyledText *out, const Report *report)
{
    if (report->nodes)
        write_cluster(out, report);
    else if (report->stacks)
        write_project(out, report);
    else if (report->changes->len)
        write_stack(out, report);
}

static void write_counts(const StyledText *out, const Report *report)
{
    static const Action order[ACTIONS] = {ACTION_CREATE, ACTION_UPDATE, ACTION_REPLACE, ACTION_SKIP,
                                          ACTION_REMOVE};
    for (size_t i = 0; i < ACTIONS; i++) {
        unsigned count = report_count(report, order[i]);
        if (count || actions[order[i]].always_counted)
            styled_print(out, STYLE_BOLD, "%u to %s%s", count, action_name(order[i]),
                         i + 1 < ACTIONS ? ", " : ".");
    }
}

void report_write_summary(const StyledText *out, const Report *report, unsigned errors,
                          unsigned warnings)
{
    if (report_has_changes(report) || errors)
        write_counts(out, report);
    else if (report->destroy)
        styled_print(out, STYLE_BOLD, "Nothing to remove: the swarm has nothing of %s%s.",
                     report->stack ?: report->project, warnings ? " that can go" : "");
    else if (report_is_partial(report))
        styled_print(out, STYLE_BOLD, "No changes in what was compared.");
    else
        styled_print(out, STYLE_GREEN, "No changes.");
    if (report_is_partial(report))
        styled_print(out, STYLE_YELLOW, " What is encrypted may change more.");
    if (errors)
        styled_print(out, STYLE_RED, " %u problem%s: nothing will be applied.", errors,
                     plural(errors));
    styled_end_line(out);
}

const char *action_sign(const char *name)
{
    for (size_t action = 0; action < ACTIONS; action++)
        if (g_str_equal(action_name((Action)action), name))
            return actions[action].sign;
    return "";
}
