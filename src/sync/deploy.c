/* Sync's side of a deploy: it makes sure of its plans, and notes how each stack's apply ends. */
#include "sync/internal.h"

#include "swarm/spec/built_image.h"
#include "swarm/spec/service.h"

/* A write that is refused, or an apply that is cut off, may or may not be the release's fault. */
enum { ATTEMPTS_IN_DOUBT = 3 };

static const ProblemCode outages[] = {PROBLEM_UNREACHABLE, PROBLEM_BAD_REPLY, PROBLEM_LOCKED,
                                      PROBLEM_STALE_PLAN, PROBLEM_INTERRUPTED};

static bool has_error(const Diagnostics *problems, const char *stack, ProblemCode code)
{
    EACH (const Diagnostic, problem, problems->items)
        if (problem->severity == SEVERITY_ERROR && problem->code == code &&
            g_strcmp0(problem->stack, stack) == 0)
            return true;
    return false;
}

static bool met_outage(const Diagnostics *problems, const char *stack)
{
    for (size_t i = 0; i < G_N_ELEMENTS(outages); i++)
        if (has_error(problems, stack, outages[i]))
            return true;
    return false;
}

static bool any_is_to_be_applied(const Reconciliation *run, const GPtrArray *plans)
{
    EACH (const Plan, plan, plans)
        if (state_of(json_object_get(run->pass->verdicts, plan->desired->stack)) != STATE_SYNCED)
            return true;
    return false;
}

/*
 * Another sync may have applied a newer commit, or a newer image of a tag, and that would look like
 * drift. So before any write, both are asked for after the cluster was read.
 */
static bool approve(const GPtrArray *plans, Approval approval, void *data)
{
    Reconciliation *run = data;
    Pass *pass = run->pass;
    if (approval == APPROVAL_UNDO)
        return true;
    pass_fail_with(pass, run->warnings, NULL);
    if (pass->failed || (approval == APPROVAL_FIRST && !any_is_to_be_applied(run, plans)))
        return !pass->failed;

    g_autoptr(GError) error = NULL;
    if (!memory_check(pass->sync, &error))
        return pass_fail(pass, error);
    bool may_be_old = approval == APPROVAL_CHANGED || !pass->checks_tags;
    g_autofree char *head = may_be_old ? NULL : checkout_ask(pass->sync->checkout, &error);
    if (error)
        return pass_fail(pass, error);
    run->must_restart = g_strcmp0(head, pass->sync->files.head) != 0;
    return !run->must_restart;
}

/* Writes a new verdict in place of the one that the stack was admitted with. Takes it over. */
static void replace_verdict(Pass *pass, const char *stack, json_t *verdict)
{
    const json_t *admitted = json_object_get(pass->verdicts, stack);
    if (state_of(verdict) != STATE_SYNCED) {
        json_put(verdict, "plan", json_incref(json_at(admitted, "plan")));
        json_put(verdict, "drifted", json_incref(json_at(admitted, "drifted")));
    }
    memory_note(pass, stack, verdict);
    json_put(verdict, "seen", json_incref(entry_of(pass->sync->record, stack)) ?: json_null());
    json_object_set_new(pass->verdicts, stack, verdict);
}

static bool is_applying(const Pass *pass, const char *stack)
{
    return state_of(json_object_get(pass->verdicts, stack)) == STATE_APPLYING;
}

/* One more attempt at the plan's release. Takes over `problems`. */
static json_t *failure_of(const Plan *plan, const json_t *entry, bool may_retry, json_t *problems)
{
    const json_t *earlier = json_at(entry, "failure");
    g_autofree char *release = release_fingerprint(plan, json_text_or(earlier, "release", NULL));
    int64_t attempts =
        1 + (json_text_is(earlier, "release", release ?: "") ? json_int(earlier, "attempts") : 0);
    return json_pack("{ss*sIsbso}", "release", release, "attempts", (json_int_t)attempts, "final",
                     !may_retry || attempts >= ATTEMPTS_IN_DOUBT, "problems", problems);
}

static void on_starting(const Plan *plan, void *data)
{
    Pass *pass = ((Reconciliation *)data)->pass;
    const char *stack = plan->desired->stack;
    if (state_of(json_object_get(pass->verdicts, stack)) == STATE_SYNCED)
        return; /* it only gets its owner */
    const json_t *entry = entry_of(pass->sync->record, stack);
    json_t *verdict = verdict_new(STATE_APPLYING);
    json_put(verdict, "unfinished", json_integer(json_int(entry, "unfinished") ?: plan->revision));

    /* A bad release of sync's own stack ends this process each time, so it is counted first. */
    if (json_at(entry, "unfinished") && plan_has_changes(plan))
        json_put(verdict, "failure",
                 failure_of(plan, entry, true,
                            json_pack("[{ssss}]", "code", problem_code_name(PROBLEM_INTERRUPTED),
                                      "message", "its apply was cut off again and again")));
    replace_verdict(pass, stack, verdict);
}

static void note_failure(const Reconciliation *run, const Plan *plan, bool stands)
{
    Pass *pass = run->pass;
    const char *stack = plan->desired->stack;
    json_t *failure = failure_of(plan, entry_of(pass->sync->record, stack),
                                 has_error(run->failures, stack, PROBLEM_REFUSED),
                                 summarize_problems(pass->sync, run->failures, stack));
    json_put(failure, "stands", stands ? json_true() : NULL);
    bool final = json_flag(failure, "final");
    json_t *verdict = verdict_new(final ? STATE_FAILED : STATE_DIFFERS);
    json_object_set(verdict, "problems", json_at(failure, "problems"));
    json_put(verdict, "failure", failure);
    if (!stands)
        json_put(verdict, "unfinished", json_false());
    replace_verdict(pass, stack, verdict);
    log_details(pass->sync, run->failures, stack);
    pass->must_repeat |= !final;
}

/* It is noted before the lock is freed, or a sync that waits for that would try the release too. */
static void on_finishing(const Plan *plan, DeployResult result, void *data)
{
    const Reconciliation *run = data;
    Pass *pass = run->pass;
    const char *stack = plan->desired->stack;
    sync_signal(pass->sync, &pass->sync->jobs_changed);
    if (!is_applying(pass, stack))
        return;
    if (deploy_succeeded(result))
        replace_verdict(pass, stack, verdict_new(STATE_SYNCED));
    else if (met_outage(run->failures, stack))
        pass_fail_with(pass, run->failures, stack); /* it stays unfinished */
    else
        note_failure(run, plan, result != DEPLOY_ROLLED_BACK);
}

static void on_ended(const Plan *plan, DeployResult result, void *data)
{
    Reconciliation *run = data;
    const char *stack = plan->desired->stack;
    /* The next plans say which stack holds it back, or find that it need not wait. */
    run->must_restart |= result == DEPLOY_HELD_BACK;
    if (result == DEPLOY_APPLIED &&
        state_of(json_object_get(run->pass->verdicts, stack)) == STATE_DIFFERS) {
        on_starting(plan, run); /* only its images had changes, and those are made by now */
        on_finishing(plan, result, run);
    }
}

/* A failed build stops all stacks before any write, so the others need a new start. */
static void note_failed_builds(Reconciliation *run, const GPtrArray *plans)
{
    EACH (const Plan, plan, plans) {
        const char *stack = plan->desired->stack;
        if (state_of(json_object_get(run->pass->verdicts, stack)) != STATE_DIFFERS ||
            json_at(json_object_get(run->pass->verdicts, stack), "failure"))
            continue;
        if (has_error(run->failures, stack, PROBLEM_BUILD_FAILED)) {
            note_failure(run, plan, false);
            run->must_restart = true;
        } else if (!has_error(run->failures, stack, PROBLEM_HELD_BACK)) {
            pass_fail_with(run->pass, run->failures, stack);
        }
    }
}

static bool registries_answer(const Sync *sync, const Plan *plan)
{
    g_autoptr(Diagnostics) said_by_the_plan = diagnostics_new();
    g_autoptr(ImageFinder) finder = image_finder_new(
        sync->connection.engine, sync->connection.settings, SEVERITY_WARNING, said_by_the_plan);
    json_auto_t *found = json_array();
    EACH (const Change, change, plan->changes) {
        const char *image = json_text(change->spec, PATH_IMAGE);
        g_autofree char *tagged = g_strndup(image, strcspn(image, "@"));
        if (*image && !built_image_is_local(image))
            json_array_append(found, image_finder_ask(finder, tagged));
    }
    image_finder_finish(finder, plan->snapshot);
    JSON_EACH (facts, found)
        if (image_is_unchecked(facts))
            return false;
    return true;
}

/* A release is not at fault if its registry went down between the plan and the pulls. */
static void excuse_failed_pulls(const Reconciliation *run, const GPtrArray *plans)
{
    Pass *pass = run->pass;
    bool asks = pass->sync->options->stacks.resolve_image != RESOLVE_NEVER;
    EACH (const Plan, plan, asks ? plans : NULL) {
        const char *stack = plan->desired->stack;
        if (state_of(json_object_get(pass->verdicts, stack)) != STATE_FAILED ||
            registries_answer(pass->sync, plan))
            continue;
        json_t *verdict = verdict_new(STATE_DIFFERS);
        json_put(verdict, "failure", json_false());
        replace_verdict(pass, stack, verdict);
        pass->must_repeat = true;
    }
}

void reconciliation_deploy(Reconciliation *run, StackGroup *group)
{
    const SyncOptions *options = run->pass->sync->options;
    const DeployOptions how = {approve,
                               on_ended,
                               run,
                               .lock_timeout = options->lock_timeout,
                               .timeout = options->timeout,
                               .atomic = true,
                               .cancel = options->cancel,
                               .starting = on_starting,
                               .finishing = on_finishing};
    g_autoptr(GPtrArray) plans = NULL;
    group_deploy(group, &how, &plans, run->failures);
    pass_fail_with(run->pass, run->failures, NULL);
    note_failed_builds(run, plans);
    excuse_failed_pulls(run, plans);
}
