#include "swarm/plan/rehearsal/placement.h"

#include "base/text.h"
#include "swarm/manager/forecast.h"
#include "swarm/plan/rehearsal/allocation.h"
#include "swarm/plan/rollout/node_rejections.h"
#include "swarm/spec/platform_list.h"

#include <inttypes.h>

static const struct {
    bool certain;
    const char *path; /* to point at; NULL for the field that the nodes cannot satisfy */
    const char *advice;
} verdicts[] = {
    [FEASIBILITY_UNCERTAIN] = {false, NULL,
                               "reserve less, or use constraints to give it nodes of its own"},
    [FEASIBILITY_NEEDS_INACTIVE_NODES] =
        {false, NULL, "to give them room: docker node update --availability active NODE"},
    [FEASIBILITY_NO_SURGE] = {true, "UpdateConfig.Order",
                              "make room for one more task, or use the order stop-first"},
    [FEASIBILITY_CONFLICT] = {true, NULL, "ask for less in one of these services, or add nodes"},
    [FEASIBILITY_IMPOSSIBLE] = {true, NULL, "change what it asks for, or the nodes"},
};

Severity placement_severity(const Plan *plan)
{
    /* New credentials move no task, so they are not held up by one that has no place. */
    bool excused = plan->options.force || plan->options.touch == TOUCH_CREDENTIALS;
    JSON_EACH (node, excused ? NULL : plan->snapshot->nodes)
        if (node_takes_tasks(node))
            return SEVERITY_ERROR;
    return SEVERITY_WARNING;
}

static char *headline(const Feasibility *feasibility)
{
    g_autofree char *competitors = names_list(feasibility->competitors);
    g_autofree char *counts =
        feasibility->wanted ? g_strdup_printf("%" PRId64 " of %" PRId64 " task%s can be placed",
                                              feasibility->placeable, feasibility->wanted,
                                              plural(feasibility->wanted))
                            : g_strdup("it would run on no node");
    switch (feasibility->verdict) {
    case FEASIBILITY_UNCERTAIN:
        return g_strdup_printf("room is tight%s%s: whether each task finds a node depends on the "
                               "order in which Swarm places them",
                               *competitors ? " next to " : "", competitors);
    case FEASIBILITY_NEEDS_INACTIVE_NODES:
        return g_strdup_printf("%s while nodes are drained or paused", counts);
    case FEASIBILITY_NO_SURGE:
        return g_strdup(
            "its update would hang: no node can take a new task before an old one stops");
    case FEASIBILITY_CONFLICT:
        return g_strdup_printf("%s next to those of %s", counts, competitors);
    default:
        return g_steal_pointer(&counts);
    }
}

static bool any_cpu_fits(const Plan *plan, const json_t *spec)
{
    JSON_EACH (node, plan->snapshot->nodes)
        if (platforms_admit_node(json_at(spec, PATH_PLATFORMS), node))
            return true;
    return false;
}

static bool stops_a_task_without_successor(const Manager *manager, const json_t *service)
{
    g_autoptr(GArray) changes = manager_task_changes(manager, object_id(service));
    EACH_TASK_CHANGE (task, changes)
        if (task->from && task->pending)
            return true;
    return false;
}

static void report_verdict(const Plan *plan, const Manager *manager, const Change *change,
                           const Feasibility *feasibility)
{
    /* If no node has the right CPU, plan_check_image() has reported it. */
    if (feasibility->verdict == FEASIBILITY_PLACED || !any_cpu_fits(plan, change->spec))
        return;
    Severity severity =
        verdicts[feasibility->verdict].certain ? placement_severity(plan) : SEVERITY_WARNING;
    /* New tasks can wait for a paused node, but a running one must not be stopped for that. */
    if (feasibility->verdict == FEASIBILITY_NEEDS_INACTIVE_NODES && !plan->options.force &&
        plan->options.touch != TOUCH_CREDENTIALS &&
        stops_a_task_without_successor(manager, feasibility->service))
        severity = SEVERITY_ERROR;
    g_autofree char *first = headline(feasibility);
    g_autofree char *reasons = node_rejections_list(feasibility->rejections, "\n");
    const char *path = verdicts[feasibility->verdict].path ?: feasibility->path;
    diagnose_as(plan->problems, severity,
                DIAGNOSIS(PROBLEM_UNPLACEABLE,
                          severity == SEVERITY_ERROR ? REMEDY_FORCE_PLACEMENT : REMEDY_NONE),
                desired_position(plan->desired, change->wanted, path), change->name, "%s\n%s%s%s",
                first, reasons, *reasons ? "\n" : "", verdicts[feasibility->verdict].advice);
}

/* The name of a volume that it keeps, and whose data is on one node alone; or NULL. */
static const char *find_local_volume(const Change *change)
{
    JSON_EACH (mount, json_at(change->spec, PATH_MOUNTS))
        JSON_EACH (old,
                   mount_is_local_volume(mount) ? json_at(change->live, "Spec." PATH_MOUNTS) : NULL)
            if (json_same(json_at(old, "Source"), json_at(mount, "Source")))
                return json_text(mount, "Source");
    return NULL;
}

static bool replaces_a_task(const Manager *manager, const json_t *service)
{
    g_autoptr(GArray) changes = manager_task_changes(manager, object_id(service));
    EACH_TASK_CHANGE (task, changes)
        if (task->from && task->to)
            return true;
    /* A service that is replaced starts afresh. */
    return !json_at(service, "PreviousSpec") && changes->len;
}

static void report_volume(const Plan *plan, const Change *change, const Feasibility *feasibility)
{
    const char *volume = find_local_volume(change);
    if (!volume || service_is_global(change->spec))
        return;
    json_auto_t *homes = json_array();
    json_auto_t *strange = json_copy(feasibility->candidates);
    bool evicted = false;
    JSON_EACH (task, snapshot_tasks(plan->snapshot, change->live)) {
        const json_t *node = snapshot_node(plan->snapshot, json_text(task, "NodeID"));
        if (!node || !task_is_wanted(task))
            continue;
        json_array_append(homes, json_at(node, "Description.Hostname"));
        json_object_del(strange, object_id(node));
        evicted |= !json_object_get(feasibility->candidates, object_id(node));
    }
    g_autofree char *names = names_list(homes);
    if (*names && !json_is_blank(feasibility->candidates) && (evicted || !json_is_blank(strange)))
        diagnose_as(plan->problems, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_SIDE_EFFECT),
                    desired_position(plan->desired, change->wanted, PATH_MOUNTS), change->name,
                    "a task %s move from %s to another node, and the local volume %s does not move "
                    "with it; hold the service there with a constraint, or use a shared volume",
                    evicted ? "will" : "may", names, volume);
}

void placement_report(Plan *plan, const Manager *manager, const GPtrArray *feasibilities)
{
    g_autoptr(GHashTable) changes = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (Change, change, plan->changes)
        if (change->kind == KIND_SERVICE && change->wanted)
            g_hash_table_insert(changes, change->name, change);
    EACH (const Feasibility, feasibility, feasibilities) {
        const Change *change = g_hash_table_lookup(changes, object_name(feasibility->service));
        if (!change)
            continue;
        report_verdict(plan, manager, change, feasibility);
        if (replaces_a_task(manager, feasibility->service))
            report_volume(plan, change, feasibility);
    }
}

Severity allocation_severity(const Plan *plan, const Change *network)
{
    return network->action == ACTION_REPLACE ? SEVERITY_ERROR : placement_severity(plan);
}
