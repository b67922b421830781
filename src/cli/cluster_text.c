/* A cluster's plan as text. Every node has a line, so that its CPU shows. */
#include "cli/cluster.h"

#include "base/each.h"
#include "base/text.h"

#include <inttypes.h>

enum { PLATFORM_COLUMN = 26, NOTE_COLUMN = 44, TITLE_WIDTH = 19 };

static const struct {
    const char *name, *sign;
    Style style;
} actions[] = {
    {"create", "+", STYLE_GREEN},
    {"update", "~", STYLE_YELLOW},
    {"remove", "-", STYLE_RED},
    {"", " ", STYLE_PLAIN},
};

static size_t action_of(const json_t *change)
{
    size_t action = 0;
    while (!json_text_is(change, "action", actions[action].name))
        action++;
    return action;
}

static void print_field(const Console *console, const json_t *field, bool is_new)
{
    const char *before = json_string_value(json_at(field, "before"));
    const char *after = json_string_value(json_at(field, "after"));
    console_print(console, STYLE_PLAIN, "    %-*s ", TITLE_WIDTH, json_text(field, "field"));
    if (json_at(field, "entry"))
        console_print(console, STYLE_PLAIN, "%s%s: ",
                      is_new    ? ""
                      : !before ? "+ "
                      : !after  ? "- "
                                : "~ ",
                      json_text(field, "entry"));
    if (before)
        console_print(console, STYLE_RED, "%s", *before ? before : "(no value)");
    if (before && after)
        console_print(console, STYLE_PLAIN, " -> ");
    if (after)
        console_print(console, is_new ? STYLE_PLAIN : STYLE_GREEN, "%s",
                      *after ? after : "(no value)");
    console_end_line(console);
}

static void print_service(const Console *console, const json_t *service)
{
    json_auto_t *phrases = json_array();
    for (const char *const *what = TASK_COUNTS; *what; what++)
        if (json_int(service, *what))
            json_array_append_new(phrases, json_sprintf("%ss %" PRId64 " task%s", *what,
                                                        json_int(service, *what),
                                                        plural(json_int(service, *what))));
    g_autofree char *text = json_join(phrases, ", ");
    console_print(console, STYLE_PLAIN, "    %-*s %s: ", TITLE_WIDTH, "service",
                  json_text(service, "name"));
    console_print(console, STYLE_YELLOW, "%s", text);
    console_end_line(console);
}

static const json_t *find_change(const ClusterPlan *plan, const char *kind, const char *name)
{
    JSON_EACH (change, plan->changes)
        if (json_text_is(change, "kind", kind) && json_text_is(change, "name", name))
            return change;
    return NULL;
}

/* Ends the line that stands at `column`. */
static void print_details(const Console *console, int column, const json_t *change)
{
    g_autofree char *notes = json_join(json_at(change, "notes"), "; ");
    if (*notes) {
        console_pad(console, column, NOTE_COLUMN);
        console_print(console, json_text_is(change, "restarts", "no") ? STYLE_DIM : STYLE_YELLOW,
                      "%s", notes);
    }
    console_end_line(console);
    JSON_EACH (field, json_at(change, "fields"))
        print_field(console, field, json_text_is(change, "action", "create"));
    JSON_EACH (service, json_at(change, "services"))
        print_service(console, service);
}

static void print_machine(const Console *console, const Machine *machine, const json_t *change)
{
    size_t action = action_of(change);
    g_autofree char *platform = machine_platform(machine);
    int column = console_print(console, actions[action].style, "%s node ", actions[action].sign);
    column += console_print(console, change ? STYLE_BOLD : STYLE_PLAIN, "%s", machine->name);
    column = console_pad(console, column, PLATFORM_COLUMN);
    column += console_print(console, STYLE_PLAIN, "%s", platform ?: "(no answer)");
    if (!change && machine->node) {
        console_pad(console, column, NOTE_COLUMN);
        const char *availability = json_text(machine->node, "Spec.Availability");
        console_print(console, STYLE_DIM, "%s, %s%s%s", json_text(machine->node, "Spec.Role"),
                      json_text(machine->node, "Status.State"),
                      g_str_equal(availability, "drain")   ? ", drained"
                      : g_str_equal(availability, "pause") ? ", paused"
                                                           : "",
                      machine->wanted ? "" : ", unlisted");
    }
    print_details(console, column, change);
}

void cluster_print_changes(const Console *console, const ClusterPlan *plan)
{
    const json_t *swarm = find_change(plan, "swarm", "swarm");
    size_t action = action_of(swarm);
    if (swarm)
        print_details(
            console,
            console_print(console, actions[action].style, "%s swarm", actions[action].sign), swarm);
    EACH (const Machine, machine, plan->survey->machines)
        print_machine(console, machine, find_change(plan, "node", machine->name));
    console_end_line(console);
}

void cluster_print_summary(const Console *console, const ClusterPlan *plan)
{
    unsigned counts[G_N_ELEMENTS(actions)] = {0}, errors = plan->problems->errors;
    JSON_EACH (change, plan->changes)
        counts[action_of(change)]++;
    if (json_is_blank(plan->changes) && !errors)
        console_print(console, STYLE_GREEN, "No changes.");
    else
        for (size_t i = 0; *actions[i].name; i++)
            console_print(console, STYLE_BOLD, "%u to %s%s", counts[i], actions[i].name,
                          *actions[i + 1].name ? ", " : ".");
    if (errors)
        console_print(console, STYLE_RED, " %u problem%s: nothing will be applied.", errors,
                      plural(errors));
    console_end_line(console);
}
