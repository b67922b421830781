#include "swarm/stack/one_off.h"

#include "docker/errors.h"
#include "swarm/apply/read_cluster.h"
#include "swarm/plan/rollout/rollout.h"
#include "swarm/spec/service.h"
#include "swarm/stack/tasks.h"

#define POLL (200 * MILLISECOND)

/* For a task that is not placed, with no reason given. Less than ONE_OFF_ABANDONED. */
#define SILENT_PLACEMENT_TIMEOUT (30 * SECOND)

/* An election must not cut a migration short. */
#define OUTAGE_TIMEOUT (2 * MINUTE)

#define DEFAULT_GRACE_PERIOD (10 * SECOND)
#define STOP_MARGIN (10 * SECOND)

typedef struct {
    Engine *engine;
    const Snapshot *snapshot;
    const OneOff *one_off;
    json_t *spec;
    char *tasks_path;
    int64_t started, failing_since;
    json_t *task; /* as last seen */
    TaskOutput *output;
    bool attached;
    GError *error;
} Run;

static bool has_ended(const Run *run)
{
    return run->task && !task_is_alive(run->task);
}

static bool has_container(const Run *run)
{
    return *task_container(run->task) &&
           (has_ended(run) || json_text_is(run->task, "Status.State", "running"));
}

static bool fail_with_trouble(Run *run, ProblemCode code, const char *what)
{
    g_autofree char *trouble = task_describe_trouble(run->snapshot, run->task);
    bool unpulled = engine_text_has(trouble, CAUSE_PULL_FAILED) && !run->one_off->registry_auth;
    return fail_as(&run->error, ERROR_REFUSED,
                   DIAGNOSIS(code, unpulled ? REMEDY_SEND_CREDENTIALS_IF_PRIVATE : REMEDY_NONE),
                   "%s: %s", what, trouble);
}

/* For a task that has not ended: whether there is a point in waiting for it. */
static bool check_progress(Run *run)
{
    int64_t waited = clock_now() - run->started, limit = run->one_off->timeout;
    bool placed = run->task && task_is_placed(run->task);
    if (!placed && waited > (*json_text(run->task, "Status.Err") ? PLACEMENT_TIMEOUT
                                                                 : SILENT_PLACEMENT_TIMEOUT))
        return fail_with_trouble(run, PROBLEM_UNPLACEABLE, "the task finds no node");
    /* Past the limit, it may be a sync that has stopped it. */
    if (run->task && !task_is_wanted(run->task) && (!limit || waited < limit))
        return fail_with_trouble(run, PROBLEM_NODE,
                                 "Swarm gave the task up, as its node is down or drained");
    g_autofree char *spelled = duration_format(limit);
    return !limit || waited < limit ||
           fail(&run->error, ERROR_TIMED_OUT, "the task did not end in %s, and is stopped",
                spelled);
}

static bool take_reply(Run *run, const EngineReply *reply)
{
    json_t *task = run_first_task(reply->json);
    if (reply->error ? reply->error->code == ERROR_NOT_FOUND
                     : (run->task && !task) || json_text_is(task, "DesiredState", "remove"))
        return fail(&run->error, ERROR_NOT_FOUND, "someone else has removed the task");
    if (!reply->error) {
        run->failing_since = 0;
        json_replace(&run->task, json_incref(task));
        return !has_ended(run) && check_progress(run);
    }
    run->failing_since = run->failing_since ?: clock_now();
    if (reply->error->code == ERROR_CANCELLED || clock_now() - run->failing_since > OUTAGE_TIMEOUT)
        return fail_from(&run->error, reply->error, "%s", reply->error->message);
    return true;
}

static bool awaits_attaching(const Run *run)
{
    return run->one_off->attach && !run->attached && has_container(run);
}

static void on_tasks(const EngineReply *reply, void *data)
{
    Run *run = data;
    const OneOff *one_off = run->one_off;
    bool goes_on = take_reply(run, reply) && !awaits_attaching(run);
    if (has_container(run) && !run->output && !one_off->attach)
        run->output =
            task_output_new(run->engine, object_id(run->task), one_off->on_output, one_off->data);
    if (run->output)
        (goes_on ? task_output_follow : task_output_stop)(run->output);
    if (goes_on)
        engine_send(run->engine, &(EngineRequest){.path = run->tasks_path, .delay = POLL}, on_tasks,
                    run);
}

/* Until the task has ended, or awaits attaching, or there is an error. */
static bool watch(Run *run)
{
    engine_send(run->engine, &(EngineRequest){.path = run->tasks_path}, on_tasks, run);
    engine_run(run->engine);
    return !run->error;
}

static bool see_to_end(Run *run)
{
    const OneOff *one_off = run->one_off;
    if (!watch(run))
        return false;
    if (!awaits_attaching(run))
        return true;
    run->attached = true;
    return one_off->attach(run->task, one_off->data, &run->error) && watch(run);
}

/* A task also fails when its container cannot be started, and then no command has run. */
static bool read_status(Run *run, int *status)
{
    int64_t code = json_int(run->task, "Status.ContainerStatus.ExitCode");
    if (json_text_is(run->task, "Status.State", "complete"))
        *status = 0;
    else if (engine_text_has(json_text(run->task, "Status.Err"), CAUSE_EXIT_STATUS))
        *status = (int)CLAMP(code, 1, UINT8_MAX);
    else
        return fail_with_trouble(run, PROBLEM_WOULD_NOT_START, "the task did not run to its end");
    return true;
}

/* So that the same command can be run again at once, and not beside this one. */
static bool await_stop(const Run *run)
{
    const json_t *grace = json_at(run->spec, CONTAINER "StopGracePeriod");
    int64_t period = grace ? CLAMP(json_int(grace, ""), 0, 60 * MINUTE) : DEFAULT_GRACE_PERIOD;
    g_autofree char *path = engine_path("tasks", object_id(run->task), NULL);
    for (int64_t deadline = clock_now() + period + STOP_MARGIN; clock_now() < deadline;
         g_usleep(POLL / 1000)) {
        g_autoptr(GError) error = NULL;
        json_auto_t *task =
            engine_call(run->engine, &(EngineRequest){.path = path, .urgent = true}, &error);
        if (task ? !task_is_placed(task) : error->code == ERROR_NOT_FOUND)
            return true;
    }
    return false;
}

/* A sync may have closed it already. */
static void close_run(const Run *run, const char *path, GError **error)
{
    json_auto_t *service =
        engine_call(run->engine, &(EngineRequest){.path = path, .urgent = true}, error);
    if (!service || *object_label(service, LABEL_OUTCOME))
        return;
    bool ended = has_ended(run) || !run->error;
    g_autofree char *ending = ended ? task_describe_trouble(run->snapshot, run->task) : NULL;
    JobState state = json_text_is(run->task, "Status.State", "complete") ? JOB_SUCCEEDED
                     : !ended && run->error->code == ERROR_TIMED_OUT     ? JOB_TIMED_OUT
                                                                         : JOB_FAILED;
    run_close(run->engine, service, state, ended ? ending : run->error->message, error);
}

/* By name, since the reply to its creation may have been lost. */
static void end_service(const Run *run, Diagnostics *problems)
{
    const char *name = json_text(run->spec, "Name");
    g_autofree char *path = engine_path("services", name, NULL);
    g_autoptr(GError) error = NULL;
    if (run->one_off->kept)
        close_run(run, path, &error);
    else
        json_decref(
            engine_call(run->engine, &(EngineRequest){"DELETE", path, .urgent = true}, &error));
    if (error && error->code != ERROR_NOT_FOUND && !engine_error_has(error, CAUSE_OUT_OF_SEQUENCE))
        diagnose_as(problems, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_INCOMPLETE), NOWHERE, name,
                    "this service may be left, until a later task %s it: %s",
                    run->one_off->kept ? "closes" : "removes", error->message);
    else if (run->task && task_is_wanted(run->task) && !await_stop(run))
        diagnose_as(problems, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_INCOMPLETE), NOWHERE, name,
                    "its node has not reported that the task has stopped");
}

bool one_off_run(Engine *engine, const Snapshot *snapshot, const json_t *service,
                 const OneOff *one_off, int *status, Diagnostics *problems)
{
    json_auto_t *spec = one_off_spec(service, one_off);
    g_autofree char *tasks_path = engine_tasks_path(json_text(spec, "Name"));
    Run run = {engine, snapshot, one_off, spec, tasks_path, clock_now()};
    const EngineRequest create = {"POST", "/services/create", spec, one_off->registry_auth};
    json_auto_t *created = engine_call(engine, &create, &run.error);

    bool ran = created && see_to_end(&run) && read_status(&run, status) &&
               (!run.output || task_output_finish(run.output, &run.error));
    if (!ran)
        diagnose_failure(problems, NOWHERE, run.error);
    end_service(&run, problems);
    task_output_free(run.output);
    json_decref(run.task);
    g_clear_error(&run.error);
    return ran;
}
