/* Up to the first write: plan, approve, build, pull, lock, and see that the plans still hold. */
#include "swarm/stack/deploy_internal.h"

/* Replaces `*plans`, unless the cluster cannot be read. */
static bool make_plans(const Deploy *deploy, GPtrArray **plans, GError **error)
{
    GPtrArray *made = group_plan(deploy->group, error);
    if (!made)
        return false;
    g_clear_pointer(plans, g_ptr_array_unref);
    *plans = made;
    return !deploy->options->saved || saved_plan_check(deploy->options->saved, made, error);
}

/* NULL if a plan has an error. */
static json_t *digests_of(const GPtrArray *plans)
{
    json_auto_t *digests = json_object();
    EACH (const Plan, plan, plans) {
        if (plan->problems->errors)
            return NULL;
        json_object_set_new(digests, plan->desired->stack, plan_digests(plan));
    }
    return json_incref(digests);
}

/* By stack, where each rollback goes. */
static json_t *targets_of(const GPtrArray *plans)
{
    json_t *targets = json_object();
    EACH (const Plan, plan, plans)
        json_object_set_new(targets, plan->desired->stack, json_string(plan->options.cause));
    return targets;
}

/* Whoever held the locks before may have changed anything. */
static bool check_under_locks(const Deploy *deploy, GPtrArray **plans, GError **error)
{
    if (group_plans_hold(deploy->group, *plans))
        return true;
    json_auto_t *before = digests_of(*plans);
    json_auto_t *targets = targets_of(*plans);
    if (!make_plans(deploy, plans, error))
        return false;
    /* If the last apply has been taken back meanwhile, the one before it was not meant. */
    json_auto_t *new_targets = targets_of(*plans);
    if (deploy->group->options.goal == GOAL_HISTORY && !json_same(targets, new_targets))
        return fail_as(
            error, ERROR_REFUSED, DIAGNOSIS(PROBLEM_STALE_PLAN, REMEDY_SEE_HISTORY),
            "there are new revisions since the plan was made, so nothing is rolled back");
    json_auto_t *after = digests_of(*plans);
    return json_same(before, after) || deploy_approve(deploy->options, *plans, APPROVAL_CHANGED);
}

/* Builds take long and need no lock, since an image is named by its content. */
static bool build(const Deploy *deploy)
{
    if (!builds_are_pending(deploy->group->builds))
        return true;
    group_unlock(deploy->group);
    return builds_carry_out(deploy->group->builds, deploy->options->cancel, deploy->problems);
}

/* Pulls need no lock either. */
static bool pull(const Deploy *deploy, const GPtrArray *plans)
{
    json_auto_t *pulls = builds_find_pulls(deploy->group->builds, plans);
    if (json_is_blank(pulls))
        return true;
    group_unlock(deploy->group);
    return builds_pull(deploy->group->builds, pulls, deploy->options->timeout, deploy->problems);
}

/* Plans that are refused set no error. */
static DeployResult run(const Deploy *deploy, GPtrArray **plans, GError **error)
{
    if (!make_plans(deploy, plans, error) ||
        !deploy_approve(deploy->options, *plans, APPROVAL_FIRST))
        return DEPLOY_REFUSED;
    /* New plans may lack an image, or have work for a stack that is not locked yet. */
    for (bool more = true; more;) {
        if (!build(deploy))
            return DEPLOY_FAILED;
        if (!pull(deploy, *plans) ||
            !group_lock(deploy->group, *plans, deploy->options->lock_timeout, &more, error) ||
            (more && !check_under_locks(deploy, plans, error)))
            return DEPLOY_REFUSED;
    }
    return deploy_in_order(deploy, *plans);
}

DeployResult group_deploy(StackGroup *group, const DeployOptions *options, GPtrArray **plans,
                          Diagnostics *problems)
{
    g_assert(group->options.to_apply && !*plans);
    json_auto_t *created = json_object();
    const Deploy deploy = {group, options, problems, created};
    g_autoptr(GError) error = NULL;
    DeployResult result = run(&deploy, plans, &error);
    if (error)
        diagnose_failure(problems, NOWHERE, error);
    group_unlock(group);
    return result;
}

bool deploy_succeeded(DeployResult result)
{
    return result == DEPLOY_UNCHANGED || result == DEPLOY_APPLIED;
}

const char *deploy_result_name(DeployResult result)
{
    static const char *const names[] = {
        [DEPLOY_UNCHANGED] = "unchanged",     [DEPLOY_APPLIED] = "applied",
        [DEPLOY_REFUSED] = "refused",         [DEPLOY_HELD_BACK] = "held-back",
        [DEPLOY_ROLLED_BACK] = "rolled-back", [DEPLOY_FAILED] = "failed",
        [DEPLOY_UNDO_FAILED] = "failed"};
    return names[result];
}
