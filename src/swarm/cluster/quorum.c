/* Rehearsing the steps: whether the managers keep their quorum. */
#include "swarm/cluster/plan_internal.h"

typedef struct {
    int all, reachable;
    bool steered; /* one that stays can be reached by berth too */
} Managers;

static Managers count_managers(const Inventory *inventory)
{
    Managers managers = {0};
    EACH (const Machine, machine, inventory->machines) {
        bool reachable = node_is_reachable_manager(machine->node);
        managers.all += json_at(machine->node, "ManagerStatus") != NULL;
        managers.reachable += reachable;
        managers.steered |= reachable && !machine->error && machine_wants(machine, "manager");
    }
    return managers;
}

static void rehearse_gain(ClusterPlan *plan, const ClusterStep *step, Managers *managers)
{
    const Machine *machine = step->machine;
    if (step->type == CLUSTER_PROMOTE && (machine->error || machine_is_down(machine))) {
        plan_problem(plan, SEVERITY_ERROR, machine, "role",
                     "it cannot be promoted while it is down or out of reach");
        return;
    }
    *managers = (Managers){managers->all + 1, managers->reachable + 1, true};
}

static void rehearse_loss(ClusterPlan *plan, const Machine *machine, Managers *managers)
{
    managers->all -= json_at(machine->node, "ManagerStatus") != NULL;
    managers->reachable -= node_is_reachable_manager(machine->node);
    if (!managers->all)
        plan_problem(plan, SEVERITY_ERROR, machine, "role",
                     "it is the last manager, and the swarm would end with it");
    else if (managers->reachable <= managers->all / 2)
        plan_problem(plan, SEVERITY_ERROR, machine, "role",
                     "without it, %d of %d managers would be reachable, which loses the quorum; "
                     "first bring back or demote those that are down",
                     managers->reachable, managers->all);
    else if (!managers->steered)
        plan_problem(plan, SEVERITY_ERROR, machine, "role",
                     "without it, berth could reach no manager");
}

void check_quorum(ClusterPlan *plan)
{
    Managers managers = count_managers(plan->inventory);
    EACH (const ClusterStep, step, plan->steps) {
        if (step->type <= CLUSTER_PROMOTE && step->type != CLUSTER_MARK_JOINING &&
            machine_wants(step->machine, "manager"))
            rehearse_gain(plan, step, &managers);
        else if (step->type == CLUSTER_DEMOTE)
            rehearse_loss(plan, step->machine, &managers);
    }
    if (managers.all % 2 == 0 && !plan->problems->errors &&
        !json_flag(plan->inventory->file->model, "partial"))
        diagnose_as(plan->problems, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_NODE), NOWHERE, "swarm",
                    EVEN_MANAGERS, managers.all, managers.all - 1);
}
