/* Rehearsing the moves: whether the managers keep their quorum, and every task keeps a node. */
#include "cluster/planner.h"

#include "spec/constraint.h"
#include "spec/object.h"
#include "spec/platform.h"

typedef struct {
    int all, reachable;
    bool steered; /* one that stays can be reached by berth too */
} Managers;

static Managers count_managers(const Survey *survey)
{
    Managers managers = {0};
    EACH (const Machine, machine, survey->machines) {
        bool reachable = node_is_reachable_manager(machine->node);
        managers.all += json_at(machine->node, "ManagerStatus") != NULL;
        managers.reachable += reachable;
        managers.steered |= reachable && !machine->error && machine_wants(machine, "manager");
    }
    return managers;
}

static void rehearse_gain(ClusterPlan *plan, const Move *move, Managers *managers)
{
    const Machine *machine = move->machine;
    if (move->type == MOVE_PROMOTE && (machine->error || machine_is_down(machine))) {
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
    Managers managers = count_managers(plan->survey);
    EACH (const Move, move, plan->moves) {
        if (move->type <= MOVE_PROMOTE && move->type != MOVE_ANNOUNCE &&
            machine_wants(move->machine, "manager"))
            rehearse_gain(plan, move, &managers);
        else if (move->type == MOVE_DEMOTE)
            rehearse_loss(plan, move->machine, &managers);
    }
    if (managers.all % 2 == 0 && !plan->problems->errors &&
        !json_flag(plan->survey->file->model, "partial"))
        diagnose(plan->problems, SEVERITY_WARNING, NOWHERE, "swarm", EVEN_MANAGERS, managers.all,
                 managers.all - 1);
}

/* The node as it will be after the apply, or NULL if there will be none. */
static json_t *future_node(const Survey *survey, const Machine *machine)
{
    if (survey_is_surplus(survey, machine))
        return survey->prune ? NULL : json_incref(machine->node);
    if (!machine->node && (!machine_is_bare(machine) || machine_wants(machine, "absent")))
        return NULL;

    const json_t *info = machine->info;
    json_t *node =
        json_deep_copy(machine->node)
            ?: json_pack("{s{ss}s{ss}s{sss{ssss}s{s{}}}}", "Spec", "Availability", "active",
                         "Status", "State", "ready", "Description", "Hostname",
                         json_text(info, "Name"), "Platform", "OS", json_text(info, "OSType"),
                         "Architecture", json_text(info, "Architecture"), "Engine", "Labels");
    JSON_EACH (label, machine->node ? NULL : json_at(info, "Labels")) {
        g_auto(GStrv) parts = g_strsplit(json_text(label, ""), "=", 2);
        if (g_strv_length(parts) == 2)
            json_object_set_new(json_at(node, "Description.Engine.Labels"), parts[0],
                                json_string(parts[1]));
    }
    node_spec_put(json_at(node, "Spec"), machine->wanted);
    if (machine->wanted)
        json_put(node, "Spec.Role", json_string(json_text(machine->wanted, "role")));
    return node;
}

static bool keeps_task(const json_t *node, const json_t *task)
{
    return node && !json_text_is(node, "Spec.Availability", "drain") &&
           constraints_admit(json_at(task, "Spec.Placement.Constraints"), node);
}

static bool has_a_place(const json_t *future, const json_t *task)
{
    JSON_EACH (node, future)
        if (node_is_ready(node) && json_text_is(node, "Spec.Availability", "active") &&
            keeps_task(node, task) &&
            platforms_admit_node(json_at(task, "Spec.Placement.Platforms"), node))
            return true;
    return false;
}

static void check_evictions(ClusterPlan *plan, const Machine *machine, const json_t *future,
                            json_t *change)
{
    json_auto_t *node = future_node(plan->survey, machine);
    int moved = 0, stopped = 0;
    JSON_EACH (task, plan->survey->tasks) {
        if (!json_text_is(task, "NodeID", object_id(machine->node)) || keeps_task(node, task) ||
            !json_text_is(task, "Status.State", "running"))
            continue;
        /* A global service's task has no slot, and is not replaced. */
        bool has_slot = json_int(task, "Slot") != 0;
        bool moves = has_slot && has_a_place(future, task);
        moved += moves;
        stopped += !moves;
        /* A drain or a label can be taken back, and a dead node runs nothing anyway. */
        if (has_slot && !moves)
            plan_problem(plan,
                         !node && !machine_is_down(machine) ? SEVERITY_ERROR : SEVERITY_WARNING,
                         machine, "",
                         "no other node has the CPU and meets the constraints that %s needs; add "
                         "one, or change that service first",
                         survey_service_name(plan->survey, task));
    }
    if (moved)
        cluster_change_note(change, "moves %d task%s", moved, plural(moved));
    if (stopped)
        cluster_change_note(change, "stops %d task%s", stopped, plural(stopped));
    if (moved || stopped)
        json_put(change, "restarts", json_string("yes"));
}

void check_tasks(ClusterPlan *plan)
{
    json_auto_t *future = json_array();
    EACH (const Machine, machine, plan->survey->machines)
        json_array_append_new(future, future_node(plan->survey, machine));
    JSON_EACH (change, plan->changes)
        EACH (const Machine, machine, plan->survey->machines)
            if (machine->node && json_text_is(change, "kind", "node") &&
                json_text_is(change, "name", machine->name))
                check_evictions(plan, machine, future, change);
}
