/* Whether a stack's plan is applied in this pass, and if not, why. */
#include "sync/internal.h"

#include "base/order.h"
#include "swarm/plan/canary.h"
#include "swarm/plan/history/history.h"
#include "swarm/spec/hold.h"

typedef struct {
    Reconciliation *run;
    const Plan *plan;
    const Snapshot *cluster;
    const char *stack;
    json_t *entry; /* may be NULL */
} Candidate;

/* Each rule gives the verdict on a stack that it keeps back, or else NULL. */
typedef json_t *Rule(const Candidate *candidate);

static bool has_work(const Candidate *candidate)
{
    return plan_has_changes(candidate->plan) || json_at(candidate->entry, "unfinished");
}

static json_t *verdict_with(StackState state, json_t *problems)
{
    json_t *verdict = verdict_new(state);
    json_put(verdict, "problems", problems);
    return verdict;
}

static json_t *verdict_because(StackState state, ProblemCode code, const char *why,
                               const char *name)
{
    return verdict_with(
        state, json_pack("[{ssss+}]", "code", problem_code_name(code), "message", why, name));
}

static json_t *if_held(const Candidate *candidate)
{
    json_auto_t *hold = hold_of(candidate->cluster, candidate->stack);
    return hold ? verdict_new(STATE_HELD) : NULL;
}

/* An apply would promote it. */
static json_t *if_canary_waits(const Candidate *candidate)
{
    return plan_awaits_promotion(candidate->plan)
               ? verdict_because(STATE_HELD, PROBLEM_HELD_BACK,
                                 "a canary waits to be promoted or rolled back", "")
               : NULL;
}

bool image_is_unchecked(const json_t *facts)
{
    return json_at(facts, "Error") && !json_flag(facts, "Missing") && !json_flag(facts, "Denied");
}

/* With no digest, neither a change nor the lack of one is known. */
static json_t *if_registry_is_down(const Candidate *candidate)
{
    bool any = false;
    JSON_EACH_MEMBER (reference, facts, candidate->plan->snapshot->images)
        if (image_is_unchecked(facts)) {
            json_object_set(candidate->run->unchecked, reference, json_at(facts, "Error"));
            any = true;
        }
    if (any && state_of(candidate->entry) == STATE_FAILED)
        return verdict_with(STATE_FAILED, json_incref(json_at(candidate->entry, "problems")));
    return any && (has_work(candidate) || candidate->plan->problems->errors)
               ? verdict_because(STATE_DIFFERS, PROBLEM_IMAGE_UNCHECKED,
                                 "it waits for a registry to answer", "")
               : NULL;
}

/* What could not be taken back has no change any more, but is still the release that failed. */
static json_t *if_failed_before(const Candidate *candidate)
{
    const json_t *failure = json_at(candidate->entry, "failure");
    const Plan *plan = candidate->plan;
    bool differs = plan_has_changes(plan) || plan->problems->errors || json_flag(failure, "stands");
    if (!json_flag(failure, "final") || !differs)
        return NULL;
    g_autofree char *release = release_fingerprint(candidate->plan, json_text(failure, "release"));
    return !release || json_text_is(failure, "release", release)
               ? verdict_with(STATE_FAILED, json_incref(json_at(failure, "problems")))
               : NULL;
}

static json_t *if_blocked(const Candidate *candidate)
{
    const Reconciliation *run = candidate->run;
    bool is_pruned = candidate->plan->options.destroy;
    if (!has_work(candidate) && !candidate->plan->problems->errors)
        return NULL;
    JSON_EACH_MEMBER (other, verdict, run->pass->verdicts) {
        if (state_of(verdict) <= STATE_BLOCKED || g_str_equal(other, candidate->stack))
            continue;
        /* A stack that is pruned may have been renamed to the one that is not well. */
        json_auto_t *chain = order_chain(run->project->order, candidate->stack, other);
        if (chain || (is_pruned && json_object_get(run->project->order, other)))
            return verdict_because(STATE_BLOCKED, PROBLEM_HELD_BACK, "it waits for the stack ",
                                   other);
    }
    return NULL;
}

static json_t *if_refused(const Candidate *candidate)
{
    const Diagnostics *problems = candidate->plan->problems;
    const Sync *sync = candidate->run->pass->sync;
    return problems->errors ? verdict_with(STATE_REFUSED, summarize_problems(sync, problems, NULL))
                            : NULL;
}

static Rule *const rules[] = {if_held,          if_canary_waits, if_registry_is_down,
                              if_failed_before, if_blocked,      if_refused};

static bool was_applied_by_hand(const Candidate *candidate)
{
    g_autoptr(Diagnostics) said_by_the_plan = diagnostics_new();
    g_autoptr(History) history =
        history_new(candidate->plan->snapshot, candidate->stack, said_by_the_plan);
    Revision *last = each_item(history->revisions, 0);
    const json_t *summary = last ? history_summary(history, last) : NULL;
    return summary && !json_text_is(summary, "cause", CAUSE_SYNC) &&
           !(json_text_is(summary, "commit", candidate->run->pass->commit) &&
             !json_flag(summary, "dirty"));
}

/* Whether someone has changed the swarm, as against the files or a tag. */
static bool has_drifted(const Candidate *candidate)
{
    bool same_files =
        json_text_is(candidate->entry, "commit_applied", candidate->run->pass->commit);
    EACH (const Change, change, candidate->plan->changes) {
        bool comes_or_goes = change->action == ACTION_CREATE || change->action == ACTION_REMOVE;
        if (same_files && comes_or_goes && change->kind == KIND_SERVICE)
            return true;
        EACH (const Difference, difference, change->differences)
            if (difference->drifted)
                return true;
    }
    return same_files && candidate->plan->changes->len &&
           state_of(candidate->entry) == STATE_SYNCED && was_applied_by_hand(candidate);
}

/* An image that is refused may be pushed at any moment, so its tag is looked up again. */
static void keep_images(const Candidate *candidate, StackState state)
{
    json_t *kept = json_object();
    JSON_EACH_MEMBER (reference, facts, candidate->plan->snapshot->images)
        if (!image_is_unchecked(facts) && (json_at(facts, "Digest") || state != STATE_REFUSED))
            json_object_set_new(kept, reference, json_deep_copy(facts));
    json_object_set_new(candidate->run->pass->sync->images, candidate->stack, kept);
}

Admission admit(const Plan *plan, const Snapshot *cluster, void *data)
{
    Reconciliation *run = data;
    Pass *pass = run->pass;
    memory_read(pass->sync, cluster);
    const char *stack = plan->desired->stack;
    const Candidate candidate = {run, plan, cluster, stack, entry_of(pass->sync->record, stack)};

    json_t *verdict = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(rules) && !verdict; i++)
        verdict = rules[i](&candidate);
    bool left_out = verdict != NULL;
    verdict = verdict ?: verdict_new(has_work(&candidate) ? STATE_DIFFERS : STATE_SYNCED);
    json_put(verdict, "plan", summarize_plan(plan));
    json_put(verdict, "drifted", json_boolean(has_drifted(&candidate)));
    json_put(verdict, "seen", json_incref(candidate.entry) ?: json_null());
    json_object_set_new(pass->verdicts, stack, verdict);

    keep_images(&candidate, state_of(verdict));
    EACH (const Diagnostic, problem, left_out ? NULL : plan->problems->items) {
        Diagnostic warning = *problem;
        warning.stack = g_intern_string(stack);
        diagnostics_add(run->warnings, &warning);
    }
    /* What could not be taken back may have left a rollout paused, with the spec that is wanted. */
    return (Admission){left_out, json_flag(candidate.entry, "failure.stands"),
                       json_int(candidate.entry, "unfinished")};
}
