/* A stack stays with its project and environment until it is moved on purpose. */
#include "swarm/plan/planner.h"

static bool is_in_use(const Planner *planner, Kind kind, const char *name)
{
    json_auto_t *uses = json_object();
    JSON_EACH_MEMBER (key, service, planner->snapshot->objects[KIND_SERVICE])
        if (object_in_stack(service, planner->desired->stack))
            service_note_uses(json_at(service, "Spec"), kind, uses);
    return json_object_get(uses, name);
}

/*
 * Where an environment lacks the stack that makes an object, the name gets no suffix, and may be
 * that of production's database. A name that the user has fixed is shared on purpose.
 */
static void check_external(Planner *planner, Kind kind, const Wanted *wanted)
{
    const PlanOptions *options = &planner->plan->options;
    const char *name = wanted_name(wanted);
    const char *maker = object_label(snapshot_find(planner->snapshot, kind, name), LABEL_STACK);
    const Owner owner = owner_in(owner_config(planner->snapshot, maker));
    g_autofree char *prefix = g_strconcat(maker, "_", NULL);
    if (g_strcmp0(owner.project, options->owner.project) != 0 ||
        owner_equal(&owner, &options->owner) || !g_str_has_prefix(name, prefix) ||
        is_in_use(planner, kind, name))
        return;
    g_autofree char *other = owner_describe(&owner);
    planner_problem(
        planner, options->force ? SEVERITY_WARNING : SEVERITY_ERROR,
        DIAGNOSIS(PROBLEM_OTHER_PROJECT, options->force ? REMEDY_NONE : REMEDY_FORCE_LOSS), wanted,
        "", "no stack of this environment makes this %s; it belongs to %s", kind_name(kind), other);
}

void plan_check_externals(Planner *planner)
{
    const PlanOptions *options = &planner->plan->options;
    if (!options->owner.project || !planner->desired->origins)
        return;
    for (Kind kind = 0; kind < KIND_SERVICE; kind++)
        EACH (const Wanted, wanted, planner->desired->objects[kind])
            if (wanted->external && !wanted->maker)
                check_external(planner, kind, wanted);
}

void plan_check_owner(Planner *planner)
{
    Plan *plan = planner->plan;
    const char *stack = planner->desired->stack;
    const Owner *wanted = &plan->options.owner;
    const Owner found = owner_in(owner_config(planner->snapshot, stack));
    bool from_files = planner->desired->origins;
    if (owner_equal(wanted, &found))
        return;
    plan->claims = wanted->project && from_files;
    if (!found.project)
        return;

    g_autofree char *owner = owner_describe(&found);
    g_autofree char *other = wanted->project ? owner_describe(wanted) : NULL;
    if (other && plan->options.move)
        diagnose_as(plan->problems, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_OTHER_PROJECT), NOWHERE,
                    stack, "this stack moves from %s, to %s", owner, other);
    else if (other)
        diagnose_as(plan->problems, SEVERITY_ERROR,
                    DIAGNOSIS(PROBLEM_OTHER_PROJECT, from_files ? REMEDY_MOVE_STACK : REMEDY_NONE),
                    NOWHERE, stack, "this stack belongs to %s, and not to %s", owner, other);
    else if (from_files && plan->changes->len)
        diagnose_as(plan->problems, SEVERITY_WARNING,
                    DIAGNOSIS(PROBLEM_OTHER_PROJECT, REMEDY_USE_PROJECT), NOWHERE, stack,
                    "this stack belongs to %s, whose next apply undoes these changes", owner);
}
