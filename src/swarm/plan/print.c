#include "swarm/plan/print.h"

#include "base/each.h"
#include "base/text.h"
#include "swarm/spec/describe.h"

enum { INDENT = 4, NOTE_COLUMN = 44, NARROWEST_TITLE = 11 };

static const struct {
    const char *sign;
    Style style;
} actions[] = {
    [ACTION_CREATE] = {"+", STYLE_GREEN}, [ACTION_UPDATE] = {"~", STYLE_YELLOW},
    [ACTION_REPLACE] = {"±", STYLE_RED},  [ACTION_REMOVE] = {"-", STYLE_RED},
    [ACTION_SKIP] = {"=", STYLE_YELLOW},
};

static int print_values(const StyledText *page, const char *before, const char *after)
{
    int columns = styled_print(page, STYLE_RED, "%s", *before ? before : "(no value)");
    columns += styled_print(page, STYLE_PLAIN, " -> ");
    return columns + styled_print(page, STYLE_GREEN, "%s", *after ? after : "(no value)");
}

static int print_entry(const StyledText *page, const char *entry, const char *before,
                       const char *after, bool is_new)
{
    if (before && after) {
        int columns = styled_print(page, STYLE_YELLOW, "~ %s: ", entry);
        return columns + print_values(page, before, after);
    }
    const char *value = before ?: after;
    return styled_print(page,
                        is_new   ? STYLE_PLAIN
                        : before ? STYLE_RED
                                 : STYLE_GREEN,
                        "%s%s%s%s",
                        is_new   ? ""
                        : before ? "- "
                                 : "+ ",
                        entry, *value ? ": " : "", value);
}

static void print_difference(const StyledText *page, const Plan *plan, const Difference *difference,
                             int column, bool is_new, bool reveal)
{
    g_autofree char *before = plan_describe(plan, difference, difference->before, reveal);
    g_autofree char *after = plan_describe(plan, difference, difference->after, reveal);
    g_autofree char *entry = desired_conceal(plan->desired, difference->entry);
    if (entry)
        column += print_entry(page, entry, before, after, is_new);
    else if (is_new)
        column += styled_print(page, STYLE_PLAIN, "%s", after);
    else
        column += print_values(page, before ?: "(not set)", after ?: "(not set)");

    if (difference->drifted) {
        styled_pad(page, column, NOTE_COLUMN);
        styled_print(page, STYLE_YELLOW, "changed outside berth");
    }
    styled_end_line(page);
}

static void print_differences(const StyledText *page, const Plan *plan, const Change *change,
                              bool reveal)
{
    int width = NARROWEST_TITLE;
    EACH (const Difference, difference, change->differences)
        width = MAX(width, (int)strlen(field_title(difference->field)));

    const Field *previous = NULL;
    EACH (const Difference, difference, change->differences) {
        if (!difference_is_shown(difference, !change->live))
            continue;
        const char *title = difference->field == previous ? "" : field_title(difference->field);
        previous = difference->field;
        int column = styled_print(page, STYLE_PLAIN, "%*s%-*s  ", INDENT, "", width, title);
        print_difference(page, plan, difference, column, !change->live, reveal);
    }
}

void plan_write_changes(const StyledText *page, const Plan *plan, bool reveal)
{
    if (plan->options.cause && plan->changes->len) {
        styled_print(page, STYLE_BOLD, "The %s:", plan->options.cause);
        styled_end_line(page);
    }
    EACH (const Change, change, plan->changes) {
        int column = styled_print(page, actions[change->action].style, "%s %-7s ",
                                  actions[change->action].sign, kind_name(change->kind));
        column += styled_print(page, STYLE_BOLD, "%s", change->name);
        if (change->notes->len)
            styled_pad(page, column, NOTE_COLUMN);
        EACH (const char, note, change->notes)
            styled_print(page, change->restarts == RESTARTS_NO ? STYLE_DIM : STYLE_YELLOW, "%s%s",
                         note_index ? "; " : "", note);
        styled_end_line(page);
        print_differences(page, plan, change, reveal);
    }
    if (plan->changes->len)
        styled_end_line(page);
}

void plan_write_summary(const StyledText *page, const Plan *plan, unsigned errors)
{
    unsigned counts[G_N_ELEMENTS(actions)] = {0};
    EACH (const Change, change, plan->changes)
        counts[change->action]++;

    if (plan->changes->len || errors) {
        styled_print(page, STYLE_BOLD, "%u to create, %u to update, ", counts[ACTION_CREATE],
                     counts[ACTION_UPDATE]);
        if (counts[ACTION_REPLACE])
            styled_print(page, STYLE_BOLD, "%u to replace, ", counts[ACTION_REPLACE]);
        if (counts[ACTION_SKIP])
            styled_print(page, STYLE_BOLD, "%u to skip, ", counts[ACTION_SKIP]);
        styled_print(page, STYLE_BOLD, "%u to remove.", counts[ACTION_REMOVE]);
    } else if (plan->options.destroy) {
        styled_print(page, STYLE_BOLD, "Nothing to remove: the swarm has nothing of %s%s.",
                     plan->desired->stack, plan->problems->items->len ? " that can go" : "");
    } else {
        styled_print(page, STYLE_GREEN, "No changes.");
    }
    if (errors)
        styled_print(page, STYLE_RED, " %u problem%s: nothing will be applied.", errors,
                     plural(errors));
    styled_end_line(page);
}

const char *plan_action_sign(const char *action)
{
    for (Action known = 0; known < G_N_ELEMENTS(actions); known++)
        if (g_str_equal(action_name(known), action))
            return actions[known].sign;
    return "";
}
