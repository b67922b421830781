#include "swarm/apply/internal.h"

#include "swarm/spec/service.h"

#include <inttypes.h>

enum { PARALLEL_STEPS = 32, NAMES_LISTED = 8 };

static void job_free(void *data)
{
    StepJob *job = data;
    g_ptr_array_unref(job->followers);
    json_decref(job->created);
    g_clear_error(&job->last_error);
    g_free(job);
}

static void release_followers(StepJob *job)
{
    job->done = true;
    EACH (StepJob, follower, job->followers)
        if (--follower->blockers == 0 && follower->step->stage == job->run->stage)
            g_queue_push_tail(&job->run->ready, follower);
}

static void start_ready(ApplyRun *run)
{
    while (!run->stopped && run->active < PARALLEL_STEPS && run->ready.length) {
        StepJob *job = g_queue_pop_head(&run->ready);
        if (job->step->type == STEP_JOIN) {
            release_followers(job);
            continue;
        }
        run->active++;
        job->started = clock_now();
        job_start(job);
    }
}

/* After a refusal, the steps that do not depend on it go on: one may bring a service back. */
static void report_failure(const StepJob *job, const GError *error)
{
    static const char *const verbs[] = {
        [STEP_CREATE] = "create", [STEP_UPDATE] = "update", [STEP_REMOVE] = "remove"};
    ApplyRun *run = job->run;
    const Step *step = job->step;
    if (error->code == ERROR_CANCELLED || step->type > STEP_REMOVE) {
        diagnose_failure(run->failures, NOWHERE, error);
    } else {
        const Wanted *wanted = desired_find(run->plan->desired, step->kind, step_name(step));
        diagnose_as(run->failures, SEVERITY_ERROR, error_diagnosis(error),
                    wanted ? wanted->position : NOWHERE, step_name(step), "cannot %s this %s: %s",
                    verbs[step->type], kind_name(step->kind), error->message);
    }
    run->stopped |= error->code != ERROR_REFUSED;
    run->cancelled |= error->code == ERROR_CANCELLED;
}

void job_finish(StepJob *job, const GError *error)
{
    ApplyRun *run = job->run;
    const Observer *observer = &run->options->observer;
    run->active--;
    if (error) {
        report_failure(job, error);
    } else {
        if (observer->step_done && !job->step->quiet && job->step->type <= STEP_REMOVE)
            observer->step_done(job->step, observer->data);
        release_followers(job);
    }
    start_ready(run);
}

void run_stage(ApplyRun *run, const GPtrArray *steps)
{
    EACH (const Step, step, steps) {
        StepJob *job = g_hash_table_lookup(run->jobs, step);
        if (!job->blockers && step->stage == run->stage)
            g_queue_push_tail(&run->ready, job);
    }
    start_ready(run);
    engine_run(run->engine);
}

/*
 * The argument of REMEDY_RERUN_JOBS, or NULL if no job has failed. Another apply would not run such
 * a job again, because its spec is unchanged.
 */
static char *failed_jobs(const ApplyRun *run, const json_t *failed)
{
    const char *stack = run->plan->desired->stack;
    g_autoptr(GString) keys = g_string_new(NULL);
    JSON_EACH_MEMBER (name, spec, failed)
        if (service_runs_once(spec))
            g_string_append_printf(keys, "%s ", service_key(name, stack));
    return keys->len ? g_strconcat(keys->str, stack, NULL) : NULL;
}

static void report_undone(const ApplyRun *run, const json_t *failed)
{
    json_auto_t *names = json_array();
    EACH (const Step, step, run->plan->steps) {
        const StepJob *job = g_hash_table_lookup(run->jobs, step);
        if (!job->done && !step->quiet && step->type <= STEP_REMOVE)
            json_array_append_new(names, json_string(step_name(step)));
    }
    json_auto_t *distinct = json_sorted_set(names);
    size_t count = json_array_size(distinct);
    while (json_array_size(distinct) > NAMES_LISTED)
        json_array_remove(distinct, json_array_size(distinct) - 1);
    g_autofree char *listed = json_join(distinct, ", ");
    g_autofree char *undone = count ? g_strdup_printf("%zu change%s not made (%s%s)", count,
                                                      count == 1 ? " was" : "s were", listed,
                                                      count > NAMES_LISTED ? ", ..." : "")
                                    : NULL;
    g_autofree char *jobs = failed_jobs(run, failed);
    if (jobs)
        diagnose_as(run->failures, SEVERITY_WARNING,
                    DIAGNOSIS(PROBLEM_INCOMPLETE,
                              undone ? REMEDY_RERUN_JOBS_AND_APPLY : REMEDY_RERUN_JOBS, jobs),
                    NOWHERE, NULL, "%s",
                    undone ?: "a job has failed, and does not run again with the same spec");
    else if (undone)
        diagnose_as(run->failures, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_INCOMPLETE), NOWHERE, NULL,
                    "%s; running the command again takes up the rest", undone);
}

/* Going back by itself, Swarm would stop tasks on the full nodes, and keep the ones that fail. */
static void report_surplus(const ApplyRun *run)
{
    EACH (const Change, change, run->plan->changes)
        if (change->interim && json_object_get(run->written, change->name) == change->interim)
            diagnose_as(run->failures, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_INCOMPLETE), NOWHERE,
                        change->name,
                        "it keeps %" PRId64 " replicas, so that no task that works is stopped; "
                        "once all run, scale it back to %" PRId64,
                        service_task_count(change->interim, NULL),
                        service_task_count(change->spec, NULL));
}

void run_add_jobs(ApplyRun *run, const GPtrArray *steps)
{
    EACH (const Step, step, steps) {
        StepJob *job = g_new(StepJob, 1);
        *job = (StepJob){run, step, step->after->len, g_ptr_array_new(),
                         .version = object_version(step->live)};
        g_hash_table_insert(run->jobs, (Step *)step, job);
        EACH (const Step, earlier, step->after)
            g_ptr_array_add(((StepJob *)g_hash_table_lookup(run->jobs, earlier))->followers, job);
    }
}

static void run_clear(ApplyRun *run)
{
    g_queue_clear(&run->ready);
    g_hash_table_unref(run->jobs);
    for (Kind kind = 0; kind < KINDS; kind++)
        json_decref(run->ids[kind]);
    json_decref(run->written);
    json_decref(run->removed);
}

bool apply_plan(Engine *engine, const Plan *plan, const ApplyOptions *options,
                Diagnostics *failures)
{
    g_assert(!plan->problems->errors && !failures->errors);
    int64_t now = clock_now();
    ApplyRun run = {
        .engine = engine,
        .plan = plan,
        .options = options,
        .deadline = options->timeout ? now + MIN(options->timeout, INT64_MAX - now) : INT64_MAX,
        .failures = failures,
        .jobs = g_hash_table_new_full(NULL, NULL, NULL, job_free),
        .written = json_object(),
        .removed = json_object(),
    };
    for (Kind kind = 0; kind < KINDS; kind++) {
        run.ids[kind] = json_object();
        JSON_EACH_MEMBER (name, object, plan->snapshot->objects[kind])
            if (!json_text_is(object, "Spec.Scope", "local"))
                json_object_set(
                    run.ids[kind], name,
                    json_at(object, "ID")
                        ?: json_object_get(json_at(options->created, kind_name(kind)), name));
    }
    run_add_jobs(&run, plan->steps);

    Watch *watch = watch_new(&run);
    unsigned last = plan->waits->len - 1;
    for (; run.stage <= last + 1 && !failures->errors; run.stage++) {
        run_stage(&run, plan->steps);
        if (!failures->errors && run.stage <= last)
            watch_until(watch, plan->waits->pdata[run.stage], run.stage == last);
    }
    json_auto_t *failed = watch_failed(watch);
    watch_free(watch);
    if (failures->errors)
        put_back(&run);
    if (plan->options.touch == TOUCH_REBALANCE)
        report_surplus(&run);
    else
        report_undone(&run, failed);
    run_clear(&run);
    return !failures->errors;
}
