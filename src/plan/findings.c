#include "plan/findings.h"

#include "base/words.h"
#include "spec/platform.h"

#include <inttypes.h>

enum { NAMES_SHOWN = 4, REASONS_SHOWN = 8 };

static const struct {
    bool certain;
    const char *path; /* to point at; NULL for what the nodes fall short of */
    const char *advice;
} verdicts[] = {
    [OUTLOOK_TIGHT] = {false, NULL, "reserve less, or use constraints to give it nodes of its own"},
    [OUTLOOK_RESTING] = {false, NULL,
                         "to end the wait: docker node update --availability active NODE"},
    [OUTLOOK_NO_SURGE] = {true, "UpdateConfig.Order",
                          "make room for one more task, or use the order stop-first"},
    [OUTLOOK_CROWDED] = {true, NULL, "ask for less in one of these services, or add nodes"},
    [OUTLOOK_IMPOSSIBLE] = {true, NULL, "change what it asks for, or the nodes"},
};

Severity findings_severity(const Plan *plan)
{
    /* New credentials move no task, so they are not held up by one that has no place. */
    bool excused = plan->options.force || plan->options.touch == TOUCH_CREDENTIALS;
    JSON_EACH (node, excused ? NULL : plan->snapshot->nodes)
        if (node_takes_tasks(node))
            return SEVERITY_ERROR;
    return SEVERITY_WARNING;
}

/* "a, b, c, d and 7 more" */
static char *list_names(const json_t *names)
{
    json_auto_t *sorted = json_sorted_set(names);
    size_t count = json_array_size(sorted);
    while (json_array_size(sorted) > NAMES_SHOWN)
        json_array_remove(sorted, json_array_size(sorted) - 1);
    g_autofree char *shown = json_join(sorted, ", ");
    return count > NAMES_SHOWN ? g_strdup_printf("%s and %zu more", shown, count - NAMES_SHOWN)
                               : g_steal_pointer(&shown);
}

static char *headline(const Outlook *outlook)
{
    g_autofree char *rivals = list_names(outlook->rivals);
    g_autofree char *tally =
        outlook->wanted
            ? g_strdup_printf("%" PRId64 " of %" PRId64 " task%s can be placed", outlook->placeable,
                              outlook->wanted, plural(outlook->wanted))
            : g_strdup("it would run on no node");
    switch (outlook->verdict) {
    case OUTLOOK_TIGHT:
        return g_strdup_printf("room is tight%s%s: whether each task finds a node depends on the "
                               "order in which Swarm places them",
                               *rivals ? " next to " : "", rivals);
    case OUTLOOK_RESTING:
        return g_strdup_printf("%s while nodes are drained or paused", tally);
    case OUTLOOK_NO_SURGE:
        return g_strdup(
            "its update would hang: no node can take a new task before an old one stops");
    case OUTLOOK_CROWDED:
        return g_strdup_printf("%s next to those of %s", tally, rivals);
    default:
        return g_steal_pointer(&tally);
    }
}

/* A line for each reason, after the nodes that have it. */
static void append_obstacles(GString *text, const json_t *obstacles)
{
    json_auto_t *lines = json_array();
    JSON_EACH_MEMBER (reason, nodes, obstacles) {
        g_autofree char *names = list_names(nodes);
        json_array_append_new(lines, json_sprintf("\n%s: %s", names, reason));
    }
    json_auto_t *sorted = json_sorted_set(lines);
    JSON_EACH (line, sorted)
        if (line_index < REASONS_SHOWN)
            g_string_append(text, json_string_value(line));
    if (json_array_size(sorted) > REASONS_SHOWN)
        g_string_append_printf(text, "\nand %zu more reasons",
                               json_array_size(sorted) - REASONS_SHOWN);
}

static bool any_cpu_fits(const Plan *plan, const json_t *spec)
{
    JSON_EACH (node, plan->snapshot->nodes)
        if (platforms_admit_node(json_at(spec, PATH_PLATFORMS), node))
            return true;
    return false;
}

static void report_verdict(const Plan *plan, const Change *change, const Outlook *outlook)
{
    /* That no node has the CPU was told when the image was looked at. */
    if (outlook->verdict == OUTLOOK_PLACED || !any_cpu_fits(plan, change->spec))
        return;
    Severity severity =
        verdicts[outlook->verdict].certain ? findings_severity(plan) : SEVERITY_WARNING;
    g_autofree char *first = headline(outlook);
    g_autoptr(GString) text = g_string_new(first);
    append_obstacles(text, outlook->obstacles);
    const char *path = verdicts[outlook->verdict].path ?: outlook->path;
    diagnose(plan->problems, severity, desired_position(plan->desired, change->wanted, path),
             change->name, "%s\n%s%s", text->str, verdicts[outlook->verdict].advice,
             severity == SEVERITY_ERROR ? "; " FORCE_ADVICE : "");
}

/* The name of a volume that it keeps, and whose data is on one node alone; or NULL. */
static const char *find_local_volume(const Change *change)
{
    JSON_EACH (mount, json_at(change->spec, PATH_MOUNTS)) {
        const json_t *driver = json_at(mount, "VolumeOptions.DriverConfig");
        /* With a device, the local driver mounts something else, such as a network share. */
        if (!json_text_is(mount, "Type", "volume") || json_at(driver, "Options.device") ||
            !g_str_equal(json_text_or(driver, "Name", "local"), "local"))
            continue;
        JSON_EACH (old, json_at(change->live, "Spec." PATH_MOUNTS))
            if (*json_text(old, "Source") &&
                json_same(json_at(old, "Source"), json_at(mount, "Source")))
                return json_text(mount, "Source");
    }
    return NULL;
}

static void report_volume(const Plan *plan, const Change *change, const Outlook *outlook)
{
    const char *volume = find_local_volume(change);
    if (!volume || change->restarts != RESTARTS_YES || service_is_global(change->spec))
        return;
    json_auto_t *homes = json_array();
    json_auto_t *strange = json_copy(outlook->candidates);
    bool evicted = false;
    JSON_EACH (task, snapshot_tasks(plan->snapshot, change->live)) {
        const json_t *node = snapshot_node(plan->snapshot, json_text(task, "NodeID"));
        if (!node || !task_is_wanted(task))
            continue;
        json_array_append(homes, json_at(node, "Description.Hostname"));
        json_object_del(strange, object_id(node));
        evicted |= !json_object_get(outlook->candidates, object_id(node));
    }
    g_autofree char *names = list_names(homes);
    if (*names && !json_is_blank(outlook->candidates) && (evicted || !json_is_blank(strange)))
        diagnose(plan->problems, SEVERITY_WARNING,
                 desired_position(plan->desired, change->wanted, PATH_MOUNTS), change->name,
                 "a task %s move from %s to another node, and the local volume %s does not move "
                 "with it; hold the service there with a constraint, or use a shared volume",
                 evicted ? "will" : "may", names, volume);
}

void findings_report(Plan *plan, const GPtrArray *outlooks)
{
    g_autoptr(GHashTable) changes = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (Change, change, plan->changes)
        if (change->kind == KIND_SERVICE && change->wanted)
            g_hash_table_insert(changes, change->name, change);
    EACH (const Outlook, outlook, outlooks) {
        const Change *change = g_hash_table_lookup(changes, object_name(outlook->service));
        if (!change)
            continue;
        report_verdict(plan, change, outlook);
        report_volume(plan, change, outlook);
    }
}
