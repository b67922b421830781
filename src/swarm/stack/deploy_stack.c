/* One stack's part of a deploy. It runs as a coroutine, beside those of other stacks. */
#include "swarm/stack/deploy_internal.h"

#include "swarm/plan/history/record.h"
#include "swarm/spec/canary_spec.h"
#include "swarm/spec/hold.h"
#include "swarm/stack/holds.h"

bool deploy_approve(const DeployOptions *options, const GPtrArray *plans, Approval approval)
{
    bool approved = options->approve(plans, approval, options->data);
    EACH (const Plan, plan, plans)
        approved &= !plan->problems->errors;
    return approved;
}

/* A record without an outcome is still of use, so a failure here is ignored. */
static void record_outcome(Engine *engine, const char *stack, int64_t revision, const char *outcome)
{
    g_autofree char *name = record_name(stack, revision);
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

static int64_t unfinished_revision(const StackGroup *group, const Plan *plan)
{
    return group_find(group, plan->desired->stack)->admission.unfinished;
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
    int64_t revision = plan->revision ?: unfinished_revision(group, plan);
    if (revision)
        record_outcome(group->engine, plan->desired->stack, revision,
                       applied ? OUTCOME_APPLIED : OUTCOME_FAILED);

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

/* The stack alone, with the state before `revision` as its goal. It runs under the held lock. */
static StackGroup *group_for_undo(const StackGroup *group, const Plan *failed, int64_t revision)
{
    StackOptions options = group->options;
    options.goal = GOAL_HISTORY;
    options.restore = (Restore){RESTORE_BEFORE, revision};
    options.admitter = (Admitter){0};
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
static bool undo(const Deploy *deploy, const Plan *failed, int64_t revision)
{
    g_autoptr(StackGroup) undoing = group_for_undo(deploy->group, failed, revision);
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

static bool writes_canary(const Change *change)
{
    return change->kind == KIND_SERVICE && spec_is_canary(json_at(change->live, "Spec"));
}

/* A promotion has no record but the canary's. To undo an older one would undo later ones too. */
static DeployResult undo_promotion(const Deploy *deploy, const Plan *failed)
{
    const char *stack = failed->desired->stack;
    g_autoptr(Diagnostics) said_by_the_plan = diagnostics_new();
    g_autoptr(History) history = history_new(failed->snapshot, stack, said_by_the_plan);
    Revision *newest = each_item(history->revisions, 0);
    const json_t *written = json_at(history_record(history, newest), "found.services");
    bool promotes = false, is_newest = true;
    EACH (const Change, change, failed->changes) {
        promotes |= writes_canary(change);
        is_newest &= !writes_canary(change) || json_object_get(written, change->name);
    }
    if (!promotes)
        return DEPLOY_FAILED;
    if (!is_newest) {
        g_autoptr(Diagnostics) failure = diagnostics_new();
        diagnose_as(failure, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_HISTORY, REMEDY_CHOOSE_REVISION),
                    NOWHERE, NULL,
                    "the canary is not of the last revision; roll back to one before it");
        diagnostics_add_for_stack(deploy->problems, failure, stack);
        return DEPLOY_UNDO_FAILED;
    }
    record_outcome(deploy->group->engine, stack, newest->number, OUTCOME_FAILED);
    return undo(deploy, failed, newest->number) ? DEPLOY_ROLLED_BACK : DEPLOY_UNDO_FAILED;
}

static DeployResult apply_or_undo(const Deploy *deploy, const Plan *plan)
{
    if (apply(deploy, plan))
        return plan_has_changes(plan) ? DEPLOY_APPLIED : DEPLOY_UNCHANGED;
    if (!deploy->options->atomic || cancel_requested(deploy->options->cancel))
        return DEPLOY_FAILED;
    int64_t revision = unfinished_revision(deploy->group, plan) ?: plan->revision;
    if (!revision)
        return undo_promotion(deploy, plan);
    return undo(deploy, plan, revision) ? DEPLOY_ROLLED_BACK : DEPLOY_UNDO_FAILED;
}

/* Before the first write, or a sync could undo the rollback while it is under way. */
static bool hold_for_rollback(const Deploy *deploy, const Plan *plan)
{
    const StackGroup *group = deploy->group;
    const char *stack = plan->desired->stack;
    json_auto_t *earlier = hold_of(group->cluster, stack);
    bool is_endless = earlier && !json_at(earlier, "until");
    if (group->options.goal != GOAL_HISTORY || !owner_config(group->cluster, stack) || is_endless)
        return true;
    const Hold hold = {plan->options.author, plan->options.message ?: plan->options.cause,
                       group->cluster->time, .of_rollback = true};
    g_autoptr(GError) error = NULL;
    if (!hold_set(group->engine, stack, &hold, &error))
        diagnose_failure(deploy->problems, NOWHERE, error);
    return !error;
}

static void lift_hold_of_rollback(const StackGroup *group, const char *stack)
{
    json_auto_t *hold = hold_of(group->cluster, stack);
    if (json_flag(hold, "rollback"))
        (void)hold_remove(group->engine, group->cluster, stack, NULL);
}

DeployResult deploy_stack(const Deploy *deploy, const Plan *plan)
{
    Engine *engine = deploy->group->engine;
    Lock *lock = group_find(deploy->group, plan->desired->stack)->lock;
    engine_set_tick(engine, lock ? lock_tick : NULL, lock);
    const DeployOptions *options = deploy->options;
    if (options->starting)
        options->starting(plan, options->data);
    DeployResult result =
        hold_for_rollback(deploy, plan) ? apply_or_undo(deploy, plan) : DEPLOY_FAILED;
    if (options->finishing)
        options->finishing(plan, result, options->data);
    bool is_gone = deploy_succeeded(result) && plan->options.destroy;
    if (is_gone)
        lift_hold_of_rollback(deploy->group, plan->desired->stack);
    engine_set_tick(engine, NULL, NULL);
    lock_release(lock, is_gone);
    return result;
}
