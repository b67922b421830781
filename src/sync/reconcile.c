/* From the newest commit to a loaded project, and a group of its stacks to plan. */
#include "sync/internal.h"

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
    options.plan.awaits_paused = true; /* so that an apply that was cut off can be taken back */
    options.plan.author = sync->author;
    options.plan.cause = CAUSE_SYNC;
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
        reconciliation_deploy(run, group);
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
    pass_fail_with(pass, found, NULL);
    if (!project || pass->failed)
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
        /* Events tell of registries and of health, and this is the sync that a schedule needs. */
        if (warning->severity != SEVERITY_WARNING || warning->code == PROBLEM_IMAGE_UNCHECKED ||
            warning->code == PROBLEM_NO_SYNC || warning->code == PROBLEM_NOT_READY)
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
