/* The plan that drains one node, or makes it active again. */
#include "swarm/cluster/plan_internal.h"

#include "swarm/spec/service.h"

static void explain_no_swarm(const ClusterPlan *plan)
{
    EACH (const Machine, machine, plan->inventory->machines)
        if (machine->error)
            plan_problem_as(plan, SEVERITY_ERROR, error_diagnosis(machine->error), machine, "host",
                            "%s", machine->error->message);
    if (!plan->problems->errors)
        diagnose_as(plan->problems, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_UNREACHABLE), NOWHERE, NULL,
                    "no engine that was asked is a manager of a swarm");
}

/* Host names need not be unique. */
static Machine *find_member(const ClusterPlan *plan, const char *name)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    Guess guess = {.written = name};
    EACH (Machine, machine, plan->inventory->machines) {
        if (!machine->node)
            continue;
        const char *title = node_title(machine->node);
        if (g_strv_contains(WORDS(machine->name, title, object_id(machine->node)), name))
            g_ptr_array_add(found, machine);
        guess_consider(&guess, machine->name);
        guess_consider(&guess, title);
    }
    if (found->len == 1)
        return found->pdata[0];
    g_autofree char *hint = guess_hint(&guess);
    if (found->len)
        diagnose_as(plan->problems, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_INVALID_INPUT), NOWHERE, NULL,
                    "%u nodes go by the name \"%s\"; give the ID of one", found->len, name);
    else
        diagnose_as(plan->problems, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_NOT_FOUND), NOWHERE, NULL,
                    "the swarm has no node \"%s\"%s", name, hint);
    return NULL;
}

/* By service, how many tasks the rehearsal has started. */
static json_t *starts_of(const ReportChange *change)
{
    json_t *starts = json_object();
    EACH (const ReportService, service, change ? change->services : NULL)
        json_object_set_new(starts, service->name, json_integer(service->tasks.start));
    return starts;
}

ClusterPlan *cluster_plan_availability(Inventory *inventory, const char *name,
                                       const char *availability)
{
    ClusterPlan *plan = cluster_plan_new_empty(inventory);
    if (!inventory->swarm)
        explain_no_swarm(plan);
    Machine *machine = inventory->swarm ? find_member(plan, name) : NULL;
    if (!machine)
        return plan;

    const char *in_file = json_text_or(machine->wanted, "availability", availability);
    if (!g_str_equal(in_file, availability))
        plan_problem_as(plan, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_SIDE_EFFECT), machine,
                        "availability", "the file says %s, so applying it sets that again",
                        in_file);
    machine->wanted = plan->entry = json_pack(
        "{ssss}", "role", json_text(machine->node, "Spec.Role"), "availability", availability);
    ReportChange *change = report_change_new("node", machine->name, ACTION_UPDATE);
    if (cluster_change_field(change, "availability", NULL,
                             json_text(machine->node, "Spec.Availability"), availability))
        cluster_add_step(plan, CLUSTER_UPDATE_NODE, machine);
    cluster_add_change(plan, change);
    check_tasks(plan);

    json_put(plan->entry, "starts",
             starts_of(report_find_change(plan->report, "node", machine->name)));
    /* Also with no change, since an earlier wait may have been cut short. */
    cluster_add_step(
        plan, g_str_equal(availability, "drain") ? CLUSTER_AWAIT_DRAIN : CLUSTER_AWAIT_STARTS,
        machine);
    if (plan->problems->errors)
        g_ptr_array_set_size(plan->steps, 0);
    return plan;
}
