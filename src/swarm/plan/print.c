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

static int print_values(const Page *page, const char *before, const char *after)
{
    int columns = page_print(page, STYLE_RED, "%s", *before ? before : "(no value)");
    columns += page_print(page, STYLE_PLAIN, " -> ");
    return columns + page_print(page, STYLE_GREEN, "%s", *after ? after : "(no value)");
}

static int print_entry(const Page *page, const char *entry, const char *before, const char *after,
                       bool is_new)
{
    if (before && after) {
        int columns = page_print(page, STYLE_YELLOW, "~ %s: ", entry);
        return columns + print_values(page, before, after);
    }
    const char *value = before ?: after;
    return page_print(page,
                      is_new   ? STYLE_PLAIN
                      : before ? STYLE_RED
                               : STYLE_GREEN,
                      "%s%s%s%s",
                      is_new   ? ""
                      : before ? "- "
                               : "+ ",
                      entry, *value ? ": " : "", value);
}

static void print_difference(const Page *page, const Plan *plan, const Difference *difference,
                             int column, bool is_new, bool reveal)
{
    g_autofree char *before = plan_describe(plan, difference, difference->before, reveal);
    g_autofree char *after = plan_describe(plan, difference, difference->after, reveal);
    g_autofree char *entry = desired_conceal(plan->desired, difference->entry);
    if (entry)
        column += print_entry(page, entry, before, after, is_new);
    else if (is_new)
        column += page_print(page, STYLE_PLAIN, "%s", after);
    else
        column += print_values(page, before ?: "(not set)", after ?: "(not set)");

    if (difference->drifted) {
        page_pad(page, column, NOTE_COLUMN);
        page_print(page, STYLE_YELLOW, "changed outside berth");
    }
    page_end_line(page);
}

static void print_differences(const Page *page, const Plan *plan, const Change *change, bool reveal)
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
        int column = page_print(page, STYLE_PLAIN, "%*s%-*s  ", INDENT, "", width, title);
        print_difference(page, plan, difference, column, !change->live, reveal);
    }
}

void plan_write_changes(const Page *page, const Plan *plan, bool reveal)
{
    if (plan->options.cause && plan->changes->len) {
        page_print(page, STYLE_BOLD, "The %s:", plan->options.cause);
        page_end_line(page);
    }
    EACH (const Change, change, plan->changes) {
        int column = page_print(page, actions[change->action].style, "%s %-7s ",
                                actions[change->action].sign, kind_name(change->kind));
        column += page_print(page, STYLE_BOLD, "%s", change->name);
        if (change->notes->len)
            page_pad(page, column, NOTE_COLUMN);
        EACH (const char, note, change->notes)
            page_print(page, change->restarts == RESTARTS_NO ? STYLE_DIM : STYLE_YELLOW, "%s%s",
                       note_index ? "; " : "", note);
        page_end_line(page);
        print_differences(page, plan, change, reveal);
    }
    if (plan->changes->len)
        page_end_line(page);
}

void plan_write_summary(const Page *page, const Plan *plan, unsigned errors)
{
    unsigned counts[G_N_ELEMENTS(actions)] = {0};
    EACH (const Change, change, plan->changes)
        counts[change->action]++;

    if (plan->changes->len || errors) {
        page_print(page, STYLE_BOLD, "%u to create, %u to update, ", counts[ACTION_CREATE],
                   counts[ACTION_UPDATE]);
        if (counts[ACTION_REPLACE])
            page_print(page, STYLE_BOLD, "%u to replace, ", counts[ACTION_REPLACE]);
        if (counts[ACTION_SKIP])
            page_print(page, STYLE_BOLD, "%u to skip, ", counts[ACTION_SKIP]);
        page_print(page, STYLE_BOLD, "%u to remove.", counts[ACTION_REMOVE]);
    } else if (plan->options.destroy) {
        page_print(page, STYLE_BOLD, "Nothing to remove: the swarm has nothing of %s%s.",
                   plan->desired->stack, plan->problems->items->len ? " that can go" : "");
    } else {
        page_print(page, STYLE_GREEN, "No changes.");
    }
    if (errors)
        page_print(page, STYLE_RED, " %u problem%s: nothing will be applied.", errors,
                   plural(errors));
    page_end_line(page);
}

const char *plan_action_sign(const char *action)
{
    for (Action known = 0; known < G_N_ELEMENTS(actions); known++)
        if (g_str_equal(action_name(known), action))
            return actions[known].sign;
    return "";
}
