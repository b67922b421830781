#include "swarm/stack/deploy.h"

#include "swarm/plan/history/record.h"
#include "swarm/stack/internal.h"

#include <unistd.h>

static bool approve(const DeployOptions *options, const Plan *plan, Approval approval)
{
    return options->approve(plan, approval, options->data) && !plan->problems->errors;
}

/* Replaces `*plan`, unless the cluster cannot be read. */
static bool make_plan(Stack *stack, const DeployOptions *options, Plan **plan, GError **error)
{
    Plan *made = stack_plan(stack, error);
    if (!made)
        return false;
    plan_free(*plan);
    *plan = made;
    return !options->saved || saved_plan_check(options->saved, made, error);
}

static bool take_lock(Stack *stack, int64_t timeout, GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *since = g_date_time_format(now, "%F %T");
    g_autofree char *holder =
        g_strdup_printf("%s (pid %d, since %s UTC)", stack->options.plan.author, getpid(), since);
    stack->lock = lock_take(stack->engine, stack->desired->stack, holder, timeout,
                            &stack->options.observer, error);
    return stack->lock != NULL;
}

/* Whoever held the lock before may have changed anything. */
static bool check_under_lock(Stack *stack, const DeployOptions *options, Plan **plan,
                             GError **error)
{
    if (stack_plan_holds(stack, *plan))
        return true;
    json_auto_t *before = plan_digests(*plan);
    if (!make_plan(stack, options, plan, error))
        return false;
    json_auto_t *after = plan_digests(*plan);
    return (json_same(before, after) && !(*plan)->problems->errors) ||
           approve(options, *plan, APPROVAL_CHANGED);
}

/* A plan that is refused sets no error. */
static bool prepare(Stack *stack, const DeployOptions *options, Plan **plan, GError **error)
{
    if (!make_plan(stack, options, plan, error) || !approve(options, *plan, APPROVAL_FIRST))
        return false;
    return !plan_has_work(*plan) || (take_lock(stack, options->lock_timeout, error) &&
                                     check_under_lock(stack, options, plan, error));
}

/* A record without an outcome is still of use, so a failure here is ignored. */
static void record_outcome(const Stack *stack, int64_t revision, const char *outcome)
{
    g_autofree char *name = record_name(stack->desired->stack, revision);
    g_autofree char *path = engine_path("configs", name, NULL);
    json_auto_t *config = engine_call(stack->engine, &(EngineRequest){.path = path}, NULL);
    json_t *spec = json_at(config, "Spec");
    if (!object_is_bookkeeping(config))
        return;
    json_put(spec, "Data", NULL);
    spec_set_label(spec, LABEL_OUTCOME, outcome);
    g_autofree char *update =
        engine_update_path(kind_plural(KIND_CONFIG), object_id(config), object_version(config));
    json_decref(engine_call(stack->engine, &(EngineRequest){"POST", update, spec}, NULL));
}

static bool apply(Stack *stack, const DeployOptions *options, const Plan *plan,
                  Diagnostics *problems)
{
    const ApplyOptions how = {
        .detach = options->detach,
        .timeout = options->timeout,
        .registry_auth = stack->options.plan.with_registry_auth ? stack->registry_auth : NULL,
        .observer = stack->options.observer,
    };
    g_autoptr(Diagnostics) raw = diagnostics_new();
    bool applied = apply_plan(stack->engine, plan, &how, raw);
    stack->destroyed = applied && plan->options.destroy;
    if (plan->revision)
        record_outcome(stack, plan->revision, applied ? OUTCOME_APPLIED : OUTCOME_FAILED);
    EACH (const Diagnostic, failure, raw->items) {
        g_autofree char *message = desired_redact(stack->desired, failure->message);
        Diagnostic redacted = *failure;
        redacted.message = message;
        diagnostics_add(problems, &redacted);
    }
    return applied;
}

/* The same stack, with the state before `failed` as its goal. It runs under the first one's lock.
 */
static Stack *stack_for_undo(const Stack *stack, const Plan *failed)
{
    StackOptions options = stack->options;
    options.goal = GOAL_HISTORY;
    options.restore = (Restore){RESTORE_BEFORE, failed->revision};
    options.plan.skip_jobs = NULL;
    options.plan.resume = false;
    options.plan.force = true; /* what was there goes back, whether or not it had room */
    Stack *undoing =
        stack_new(stack->engine, stack->settings, stack->desired, &options, stack->warnings);
    stack_assume(undoing, stack->images, stack->fingerprints);
    json_object_update(undoing->registry_auth, stack->registry_auth);
    return undoing;
}

/* Returns whether the stack is back as it was. */
static bool undo(const Stack *stack, const DeployOptions *options, const Plan *failed,
                 Diagnostics *problems)
{
    g_autoptr(Stack) undoing = stack_for_undo(stack, failed);
    g_autoptr(GError) error = NULL;
    g_autoptr(Plan) plan = stack_plan(undoing, &error);
    if (plan)
        return approve(options, plan, APPROVAL_UNDO) &&
               (!plan->changes->len || apply(undoing, options, plan, problems));

    /* The record is written first, so without one nothing was written. */
    if (error->code == ERROR_NOT_FOUND)
        return true;
    diagnose_failure(problems, NOWHERE, error);
    return false;
}

DeployResult stack_deploy(Stack *stack, const DeployOptions *options, Plan **plan,
                          Diagnostics *problems)
{
    g_assert(stack->options.to_apply && !*plan);
    g_autoptr(GError) error = NULL;
    if (!prepare(stack, options, plan, &error)) {
        if (error)
            diagnose_failure(problems, NOWHERE, error);
        return DEPLOY_REFUSED;
    }
    if (apply(stack, options, *plan, problems))
        return (*plan)->changes->len ? DEPLOY_APPLIED : DEPLOY_UNCHANGED;
    if (!options->atomic || !(*plan)->revision || cancel_requested(options->cancel))
        return DEPLOY_FAILED;
    return undo(stack, options, *plan, problems) ? DEPLOY_ROLLED_BACK : DEPLOY_UNDO_FAILED;
}

bool deploy_succeeded(DeployResult result)
{
    return result == DEPLOY_UNCHANGED || result == DEPLOY_APPLIED;
}

const char *deploy_result_name(DeployResult result)
{
    static const char *const names[] = {
        [DEPLOY_UNCHANGED] = "unchanged",     [DEPLOY_APPLIED] = "applied",
        [DEPLOY_REFUSED] = "refused",         [DEPLOY_FAILED] = "failed",
        [DEPLOY_ROLLED_BACK] = "rolled-back", [DEPLOY_UNDO_FAILED] = "failed"};
    return names[result];
}
