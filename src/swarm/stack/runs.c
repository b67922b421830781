#include "swarm/stack/runs.h"

#include "base/each.h"
#include "swarm/plan/rollout/rollout.h"
#include "swarm/spec/service.h"

static const char *const state_names[JOB_STATES] = {
    [JOB_RUNNING] = "running",
    [JOB_SUCCEEDED] = "succeeded",
    [JOB_FAILED] = "failed",
    [JOB_TIMED_OUT] = "timed-out",
};

const char *job_state_name(JobState state)
{
    return state_names[state];
}

static char *format_time(int64_t time, const char *format)
{
    g_autoptr(GDateTime) utc = time ? g_date_time_new_from_unix_utc(time) : NULL;
    return utc ? g_date_time_format(utc, format) : NULL;
}

char *run_time_format(int64_t time)
{
    return format_time(time, "%FT%TZ");
}

int64_t run_time_parse(const char *text)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    return time ? g_date_time_to_unix(time) : 0;
}

int64_t runs_now(const Snapshot *cluster)
{
    return cluster->time ?: g_get_real_time() / G_USEC_PER_SEC;
}

json_t *runs_by_job(const Snapshot *cluster)
{
    json_t *runs = json_object();
    JSON_EACH_MEMBER (name, service, cluster->objects[KIND_SERVICE])
        if (service_is_run(service))
            json_array_append(json_ensure_array(runs, object_label(service, LABEL_RUN_OF)),
                              service);
    return runs;
}

json_t *run_first_task(const json_t *tasks)
{
    JSON_EACH (task, tasks)
        if (!json_has_text(json_at(task, "Spec.Placement.Constraints"), CLOSED_CONSTRAINT))
            return task;
    return NULL;
}

static void judge_closed(JobRun *run, const char *outcome)
{
    run->state = JOB_FAILED;
    for (JobState state = JOB_SUCCEEDED; state < JOB_STATES; state++)
        if (g_str_equal(outcome, state_names[state]))
            run->state = state;
    run->message = g_strdup(object_label(run->service, LABEL_MESSAGE));
    run->closed = true;
}

static void judge_open(JobRun *run, const Snapshot *cluster)
{
    const json_t *task = run->task;
    bool given_up = task && task_is_alive(task) && !task_is_wanted(task);
    if (json_text_is(task, "Status.State", "complete"))
        run->state = JOB_SUCCEEDED;
    else if (task && !task_is_wanted(task))
        run->state = JOB_FAILED;
    run->message = given_up ? g_strdup("Swarm gave the task up, as its node is down or drained")
                   : task   ? task_describe_trouble(cluster, task)
                            : g_strdup("it has no task yet");
}

static void run_free(void *data)
{
    JobRun *run = data;
    g_free(run->message);
    g_free(run);
}

static int newest_first(const void *first, const void *second)
{
    const JobRun *a = *(JobRun *const *)first, *b = *(JobRun *const *)second;
    return ((b->time > a->time) - (b->time < a->time))
               ?: strcmp(json_text(b->service, "CreatedAt"), json_text(a->service, "CreatedAt"));
}

GPtrArray *runs_judge(const Snapshot *cluster, const json_t *services)
{
    GPtrArray *runs = g_ptr_array_new_with_free_func(run_free);
    JSON_EACH (service, services) {
        JobRun run = {service, run_first_task(snapshot_tasks(cluster, service)),
                      run_time_parse(object_label(service, LABEL_RUN_TIME))};
        if (*object_label(service, LABEL_OUTCOME))
            judge_closed(&run, object_label(service, LABEL_OUTCOME));
        else
            judge_open(&run, cluster);
        g_ptr_array_add(runs, g_memdup2(&run, sizeof run));
    }
    g_ptr_array_sort(runs, newest_first);
    return runs;
}

const JobRun *runs_find_active(const Snapshot *cluster, const GPtrArray *runs)
{
    EACH (const JobRun, run, runs)
        if (run->state == JOB_RUNNING || snapshot_task_may_run(cluster, run->task))
            return run;
    return NULL;
}

int64_t runs_last_success(const GPtrArray *runs)
{
    int64_t last = 0;
    EACH (const JobRun, run, runs) {
        int64_t success = run->state == JOB_SUCCEEDED
                              ? run->time
                              : run_time_parse(object_label(run->service, LABEL_LAST_SUCCESS));
        last = MAX(last, success);
    }
    return last;
}

bool run_has_expired(const Snapshot *cluster, const JobRun *run, guint index, int64_t keep)
{
    return index >= keep && run->closed && !snapshot_task_may_run(cluster, run->task) &&
           task_age(cluster, run->service, "CreatedAt") >= RUN_SHORTEST_LIFE;
}

/* A long name is cut, and a hash keeps it apart from others that start the same. */
static json_t *run_name(const char *job, const RunStart *start)
{
    enum { LONGEST_JOB = 45, HASH = 8 };
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, job, -1);
    g_autofree char *stem =
        strlen(job) <= LONGEST_JOB
            ? g_strdup(job)
            : g_strdup_printf("%.*s-%.*s", LONGEST_JOB - HASH - 1, job, HASH, hash);
    g_autofree char *minute = format_time(start->time, "%Y%m%d%H%M");
    return start->by_hand ? json_sprintf("%s-%s-%04x", stem, minute, g_random_int() & UINT16_MAX)
                          : json_sprintf("%s-%s", stem, minute);
}

void run_adapt_spec(json_t *spec, const json_t *job, const RunStart *start)
{
    const JobSettings settings = job_settings(json_at(job, "Spec"));
    g_autofree char *time = run_time_format(start->time);
    g_autofree char *success = run_time_format(runs_last_success(start->earlier));
    g_autofree char *timeout = start->timeout ? duration_format(start->timeout) : NULL;
    const char *const labels[][2] = {
        {LABEL_RUN, start->by_hand ? RUN_BY_HAND : RUN_BY_SCHEDULE},
        {LABEL_RUN_OF, object_name(job)},
        {LABEL_RUN_TIME, time},
        {LABEL_TIMEOUT, timeout},
        {LABEL_LAST_SUCCESS, success},
        {LABEL_SCHEDULE, settings.cron},
        {LABEL_TIMEZONE, settings.cron ? settings.timezone : NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
        if (labels[i][1])
            spec_set_label(spec, labels[i][0], labels[i][1]);
    json_put(spec, "Name", run_name(object_name(job), start));
}
