/* One stack's part of a deploy. It runs as a coroutine, beside those of other stacks. */
#include "swarm/stack/deploy_internal.h"

#include "swarm/plan/history/record.h"

bool deploy_approve(const DeployOptions *options, const GPtrArray *plans, Approval approval)
{
    bool approved = options->approve(plans, approval, options->data);
    EACH (const Plan, plan, plans)
        approved &= !plan->problems->errors;
    return approved;
}

/* A record without an outcome is still of use, so a failure here is ignored. */
static void record_outcome(Engine *engine, const Plan *plan, const char *outcome)
{
    g_autofree char *name = record_name(plan->desired->stack, plan->revision);
    g_autofree char *path = engine_path("configs", name, NULL);
    json_auto_t *config = engine_call(engine, &(EngineRequest){.path = path}, NULL);
    json_t *spec = json_at(config, "Spec");
    if (!object_is_bookkeeping(config))
        return;
    json_put(spec, "Data", NULL);
    spec_set_label(spec, LABEL_OUTCOME, outcome);
    g_autofree char *update =
        engine_update_path(kind_plural(KIND_CONFIG), object_id(config), object_version(config));
    json_decref(engine_call(engine, &(EngineRequest){"POST", update, spec}, NULL));
}

static bool apply(const Deploy *deploy, const Plan *plan)
{
    const StackGroup *group = deploy->group;
    const ApplyOptions how = {
        .detach = deploy->options->detach,
        .timeout = deploy->options->timeout,
        .registry_auth =
            plan->options.with_registry_auth ? image_finder_auths(group->images) : NULL,
        .created = deploy->created,
        .observer = group->options.observer,
    };
    g_autoptr(Diagnostics) raw = diagnostics_new();
    bool applied = apply_plan(group->engine, plan, &how, raw);
    if (plan->revision)
        record_outcome(group->engine, plan, applied ? OUTCOME_APPLIED : OUTCOME_FAILED);

    const Desired *from_files = group_find(group, plan->desired->stack)->desired;
    EACH (const Diagnostic, failure, raw->items) {
        g_autofree char *message = desired_redact(from_files, failure->message);
        Diagnostic redacted = *failure;
        redacted.message = message;
        redacted.stack = g_intern_string(from_files->stack);
        diagnostics_add(deploy->problems, &redacted);
    }
    return applied;
}

/* The stack alone, with the state before `failed` as its goal. It runs under the lock that is held.
 */
static StackGroup *group_for_undo(const StackGroup *group, const Plan *failed)
{
    StackOptions options = group->options;
    options.goal = GOAL_HISTORY;
    options.restore = (Restore){RESTORE_BEFORE, failed->revision};
    options.order = NULL;
    options.whole = false;
    options.plan.skip_jobs = NULL;
    options.plan.resume = false;
    options.plan.pull_first = false;
    options.plan.canary = 0;
    options.plan.message = NULL;
    options.plan.commit = (CommitSource){0};
    options.plan.force = true; /* what was there goes back, whether or not it had room */

    const Stack *stack = group_find(group, failed->desired->stack);
    StackGroup *undoing = group_new_without_builds(group->engine, image_finder_ref(group->images),
                                                   &options, group->warnings);
    group_add(undoing, stack->desired);
    group_assume(undoing, stack->desired->stack, stack->images, stack->fingerprints);
    return undoing;
}

/* Returns whether the stack is back as it was. */
static bool undo(const Deploy *deploy, const Plan *failed)
{
    g_autoptr(StackGroup) undoing = group_for_undo(deploy->group, failed);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) plans = group_plan(undoing, &error);
    const Plan *plan = each_item(plans, 0);
    if (plan)
        return deploy_approve(deploy->options, plans, APPROVAL_UNDO) &&
               (!plan->changes->len || apply(deploy, plan));

    /* The record is written first, so without one nothing was written. */
    if (error->code == ERROR_NOT_FOUND)
        return true;
    g_autoptr(Diagnostics) failure = diagnostics_new();
    diagnose_failure(failure, NOWHERE, error);
    diagnostics_add_for_stack(deploy->problems, failure, failed->desired->stack);
    return false;
}

static DeployResult apply_or_undo(const Deploy *deploy, const Plan *plan)
{
    if (apply(deploy, plan))
        return plan_has_changes(plan) ? DEPLOY_APPLIED : DEPLOY_UNCHANGED;
    if (!deploy->options->atomic || !plan->revision || cancel_requested(deploy->options->cancel))
        return DEPLOY_FAILED;
    return undo(deploy, plan) ? DEPLOY_ROLLED_BACK : DEPLOY_UNDO_FAILED;
}

DeployResult deploy_stack(const Deploy *deploy, const Plan *plan)
{
    Engine *engine = deploy->group->engine;
    Lock *lock = group_find(deploy->group, plan->desired->stack)->lock;
    engine_set_tick(engine, lock ? lock_tick : NULL, lock);
    DeployResult result = apply_or_undo(deploy, plan);
    engine_set_tick(engine, NULL, NULL);
    lock_release(lock, deploy_succeeded(result) && plan->options.destroy);
    return result;
}
