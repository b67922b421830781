/* From what was read to rehearsed plans. */
#include "swarm/stack/internal.h"

#include "swarm/plan/joint/joint.h"
#include "swarm/plan/rehearsal/rehearsal.h"
#include "swarm/spec/stored_job.h"
#include "swarm/spec/sync_record.h"

static bool has_services(const StackGroup *group, const Stack *stack)
{
    JSON_EACH_MEMBER (name, service, group->cluster->objects[KIND_SERVICE])
        if (object_in_stack(service, stack->desired->stack))
            return true;
    return false;
}

/*
 * A rollback of a whole run passes over the stacks that the run made, and those that only hold
 * networks, configs or secrets for others.
 */
static bool is_excused(const StackGroup *group, const Stack *stack, const GError *cause)
{
    if (!group->options.whole || error_diagnosis(cause).remedy != REMEDY_DESTROY_INSTEAD)
        return false;
    if (has_services(group, stack))
        diagnose_as(group->warnings, SEVERITY_WARNING, error_diagnosis(cause), NOWHERE,
                    stack->desired->stack, "it stays: %s", cause->message);
    return true;
}

static GPtrArray *plan_inputs(StackGroup *group, GError **error)
{
    g_autoptr(GPtrArray) stacks = group_select(group, error);
    if (!stacks)
        return NULL;
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);
    EACH (Stack, stack, stacks) {
        if (stack->admission.left_out)
            continue;
        g_autoptr(GError) cause = NULL;
        PlanInput input = {.options = group->options.plan};
        input.options.resume |= stack->admission.resumes;
        input.desired = stack_desire(group, stack, &input.options, &cause);
        if (input.desired) {
            g_ptr_array_add(inputs, g_memdup2(&input, sizeof input));
        } else if (!is_excused(group, stack, cause) ||
                   (stack_index + 1 == stacks->len && !inputs->len)) {
            bool named = group->options.order;
            fail_from(error, cause, "%s%s%s", named ? stack->desired->stack : "", named ? ": " : "",
                      cause->message);
            return NULL;
        }
    }
    EACH (PlanInput, input, inputs)
        input->snapshot = stack_view(group, group_find(group, input->desired->stack));
    return g_steal_pointer(&inputs);
}

static GPtrArray *plan_objects(const StackGroup *group, const GPtrArray *inputs)
{
    const StackOptions *options = &group->options;
    const StackOrder order = {options->order,
                              options->plan.destroy || options->goal == GOAL_HISTORY};
    if (options->goal != GOAL_IMAGES)
        return plan_jointly(group->cluster, inputs, &order);
    GPtrArray *plans = g_ptr_array_new_with_free_func((GDestroyNotify)plan_free);
    EACH (const PlanInput, input, inputs)
        g_ptr_array_add(plans, plan_new_empty(input->desired, input->snapshot, &input->options));
    return plans;
}

static void warn_of_schedules(const StackGroup *group, const Plan *plan)
{
    const Owner owner = plan->options.owner.project
                            ? plan->options.owner
                            : owner_in(owner_config(group->cluster, plan->desired->stack));
    EACH (const Wanted, job, plan->desired->objects[KIND_SERVICE]) {
        if (!job_is_stored(job->spec) || !job_settings(job->spec).cron ||
            (owner.project && sync_is_running(group->cluster, &owner)))
            continue;
        g_autofree char *project = owner.project ? owner_describe(&owner) : NULL;
        diagnose_as(plan->problems, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_NO_SYNC), job->position,
                    wanted_name(job), "nothing starts it on its schedule: no sync runs for %s",
                    project ?: "a stack outside a project");
    }
}

static GPtrArray *plan_unrehearsed(StackGroup *group, GError **error)
{
    g_autoptr(GPtrArray) inputs = plan_inputs(group, error);
    if (!inputs)
        return NULL;
    if (group->builds)
        builds_survey(group->builds, group->cluster, inputs);
    GPtrArray *plans = plan_objects(group, inputs);
    EACH (Plan, plan, group->builds ? plans : NULL)
        builds_describe(group->builds, plan);
    EACH (const Plan, plan, group->options.goal == GOAL_DESIRED ? plans : NULL)
        warn_of_schedules(group, plan);
    return plans;
}

static void rehearse(const StackGroup *group, const GPtrArray *plans, const json_t *other_tasks)
{
    plans_rehearse(plans, group->cluster, other_tasks);
    EACH (const Plan, plan, plans)
        desired_conceal_all(plan->desired, plan->problems);
}

static GPtrArray *plan_rehearsed(StackGroup *group, GError **error)
{
    g_autoptr(GPtrArray) plans = plan_unrehearsed(group, error);
    if (!plans)
        return NULL;

    /* Outside a project, only the stack's own tasks have been read. */
    g_autoptr(Snapshot) others = snapshot_new(engine_api(group->engine));
    if (!group->options.order && plan_needs_all_tasks(plans->pdata[0]) &&
        !engine_read(group->engine, &(Reading){.parts = READ_TASKS}, others, error))
        return NULL;
    rehearse(group, plans, others->tasks);
    return g_steal_pointer(&plans);
}

GPtrArray *group_plan(StackGroup *group, GError **error)
{
    if (!group_read(group, error))
        return NULL;
    EACH (Stack, stack, group->stacks)
        stack->admission = (Admission){0};
    for (;;) {
        g_autoptr(GPtrArray) plans = plan_rehearsed(group, error);
        if (!plans || group_admit(group, plans))
            return g_steal_pointer(&plans);
    }
}

static void warn_of_secrets(const Plan *plan)
{
    json_auto_t *versions = snapshot_versions(plan->snapshot, KIND_SECRET, plan->desired->stack);
    EACH (const Wanted, secret, plan->desired->objects[KIND_SECRET])
        if (secret->data && !secret->unread &&
            (json_object_get(versions, wanted_name(secret)) ||
             json_at(snapshot_find(plan->snapshot, KIND_SECRET, wanted_name(secret)), "ID")))
            diagnose_as(
                plan->problems, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_SIDE_EFFECT), secret->position,
                wanted_name(secret),
                "a snapshot tells nothing of what a secret holds, so it is taken as unchanged");
}

GPtrArray *group_plan_offline(StackGroup *group, Snapshot *cluster, GError **error)
{
    group_set_cluster(group, cluster);
    /* An engine would have listed only a lone stack's tasks. A project's are split already. */
    if (!group->options.order)
        json_replace(&group->tasks, snapshot_tasks_by_stack(cluster));
    json_auto_t *matches = json_pack("{sb}", "", true); /* a secret that is yet to be made */
    JSON_EACH_MEMBER (name, secret, cluster->objects[KIND_SECRET])
        json_object_set(matches, object_id(secret), json_true());
    EACH (Stack, stack, group->stacks) {
        stack_take_images(group, stack);
        json_replace(&stack->secret_matches, json_incref(matches));
    }

    GPtrArray *plans = plan_unrehearsed(group, error);
    EACH (const Plan, plan, plans)
        warn_of_secrets(plan);
    rehearse(group, plans, NULL);
    return plans;
}
