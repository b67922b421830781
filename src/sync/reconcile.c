/* From the newest commit to stacks that match it, by the same course as any apply. */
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

/* With no `stack`, those that are of none. */
static void fail_pass_with(Pass *pass, const Diagnostics *problems, const char *stack)
{
    EACH (const Diagnostic, problem, problems->items)
        if (problem->severity == SEVERITY_ERROR && g_strcmp0(problem->stack, stack) == 0) {
            diagnostics_add(pass->problems, problem);
            pass->failed = true;
        }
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
    fail_pass_with(pass, run->warnings, NULL);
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
        fail_pass_with(pass, run->failures, stack); /* it stays unfinished */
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
            fail_pass_with(run->pass, run->failures, stack);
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

static void deploy(Reconciliation *run, StackGroup *group)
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
    fail_pass_with(run->pass, run->failures, NULL);
    note_failed_builds(run, plans);
    excuse_failed_pulls(run, plans);
}

static const GitCommit *find_commit(void *commit)
{
    return commit;
}

static void plan_and_apply(Reconciliation *run)
{
    Sync *sync = run->pass->sync;
    const Project *project = run->project;
    g_autofree char *id = g_uuid_string_random();
    StackOptions options = sync->options->stacks;
    options.order = project->order;
    options.whole = true;
    options.to_apply = !sync->options->report_only;
    options.admitter = (Admitter){admit, run};
    options.plan.owner = project->owner;
    options.plan.pull_first |= project_pulls_first(project);
    options.plan.author = sync->author;
    options.plan.cause = "sync";
    options.plan.run = id;
    options.plan.message = sync->files.subject;
    options.plan.commit = (CommitSource){find_commit, &(GitCommit){sync->files.commit}};
    if (!options.build.cluster_file.path)
        options.build.cluster_file =
            (ClusterSource){json_text_or(project->model, "cluster", NULL),
                            checkout_root(sync->checkout), sync->options->variables};

    g_autoptr(StackGroup) group =
        group_new(sync->connection.engine, sync->connection.settings, &options, run->warnings);
    EACH (const ProjectStack, stack, project->stacks) {
        if (stack->loaded)
            group_add(group, stack->loaded->desired);
        if (!run->pass->checks_tags)
            group_assume(group, stack->name, json_object_get(sync->images, stack->name), NULL);
    }
    json_object_clear(sync->images);
    if (options.to_apply) {
        deploy(run, group);
        return;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) plans = group_plan(group, &error);
    if (!plans)
        pass_fail(run->pass, error);
}

/* The faults of a stack's files are its verdict. Only those of the project file fail the pass. */
static Project *load(Pass *pass, const ProjectInput *input, Diagnostics *warnings)
{
    Sync *sync = pass->sync;
    g_autoptr(Diagnostics) found = diagnostics_new();
    g_autoptr(Project) project = project_open(input, found);
    g_autoptr(GError) error = NULL;
    if (project && !found->errors && !target_set(sync, project, &error))
        pass_fail(pass, error);
    else if (project && !found->errors)
        project_load(project, found);
    fail_pass_with(pass, found, NULL);
    if (pass->failed)
        return NULL;

    pass->listed = json_incref(project->order);
    EACH (ProjectStack, stack, project->stacks) {
        json_auto_t *problems = summarize_problems(sync, found, stack->name);
        if (stack->loaded && json_is_blank(problems))
            continue;
        g_clear_pointer(&stack->loaded, loaded_stack_free);
        json_t *verdict = verdict_new(STATE_INVALID);
        json_object_set(verdict, "problems", problems);
        json_object_set_new(pass->verdicts, stack->name, verdict);
    }
    EACH (const Diagnostic, problem, found->items)
        if (problem->severity == SEVERITY_WARNING)
            diagnostics_add(warnings, problem);
    return g_steal_pointer(&project);
}

static bool check_out(Pass *pass)
{
    Sync *sync = pass->sync;
    g_autoptr(GError) error = NULL;
    CheckedOut files = {0};
    if (!checkout_update(sync->checkout, &files, &error))
        return pass_fail(pass, error);
    if (files.rewritten)
        sync_log(sync, WARNING, NULL, "the history was rewritten; following it to %.12s",
                 files.commit);
    checked_out_clear(&sync->files);
    sync->files = files;
    pass->commit = files.commit;
    return true;
}

static void log_new_warnings(Sync *sync, const Diagnostics *warnings)
{
    json_t *texts = json_object();
    EACH (const Diagnostic, warning, warnings->items) {
        /* A registry that does not answer is a problem of the pass, and this is a sync. */
        if (warning->severity != SEVERITY_WARNING || warning->code == PROBLEM_IMAGE_UNCHECKED ||
            warning->code == PROBLEM_NO_SYNC)
            continue;
        g_autofree char *text = problem_text(sync, warning);
        if (!json_object_get(sync->warnings, text) && !json_object_get(texts, text))
            sync_log(sync, WARNING, warning->stack, "%s", text);
        json_object_set(texts, text, json_true());
    }
    json_replace(&sync->warnings, texts);
}

static void report_unchecked(Pass *pass, const json_t *unchecked)
{
    const char *reference = json_object_iter_key(json_object_iter((json_t *)unchecked));
    if (!reference)
        return;
    diagnose_as(pass->problems, SEVERITY_ERROR,
                DIAGNOSIS(PROBLEM_IMAGE_UNCHECKED, REMEDY_NEVER_RESOLVE), NOWHERE, NULL,
                "cannot look up %s%s (%s); changes wait until the registry answers", reference,
                json_object_size(unchecked) > 1 ? " and other images" : "",
                json_text(json_object_get(unchecked, reference), ""));
    pass->must_repeat = true;
}

bool reconcile(Pass *pass)
{
    Sync *sync = pass->sync;
    const SyncOptions *options = sync->options;
    json_object_clear(pass->verdicts);
    json_replace(&pass->listed, NULL);
    if (!check_out(pass))
        return false;

    const char *root = checkout_root(sync->checkout);
    g_autofree char *path = g_canonicalize_filename(options->project, root);
    const ProjectInput input = {path, options->environment,
                                .compose = {.environment = options->variables,
                                            .build = options->build,
                                            .directory = root,
                                            .root = root}};
    g_autoptr(Diagnostics) warnings = diagnostics_new(), failures = diagnostics_new();
    g_autoptr(Project) project = load(pass, &input, warnings);
    if (!project)
        return false;

    /* Anew, as the engine may have been upgraded, and the user's logins changed. */
    g_autoptr(GError) error = NULL;
    target_disconnect(&sync->connection);
    if (!target_connect(&sync->connection, options, sync->target, options->cancel, &error))
        return pass_fail(pass, error);

    json_auto_t *unchecked = json_object();
    Reconciliation run = {pass, project, warnings, failures, unchecked};
    plan_and_apply(&run);
    diagnostics_add_all(warnings, failures);
    log_new_warnings(sync, warnings);
    if (run.must_restart && !pass->failed)
        return true;
    report_unchecked(pass, unchecked);
    return false;
}
