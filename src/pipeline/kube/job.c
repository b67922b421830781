/* One pipeline, from the creation of its Job to the removal. */
#include "pipeline/kube/internal.h"

#include "base/each.h"
#include "base/units.h"
#include "pipeline/kube/placement_internal.h"
#include "pipeline/skipping.h"

#define LOG_DRAIN_TIMEOUT (2 * SECOND)
#define TERMINATION_TIMEOUT (15 * SECOND)

PipelineJob *pipeline_job_new(Runner *runner, PipelineOutcome *outcome)
{
    const Pipeline *pipeline = outcome->pipeline;
    PipelineJob *job = g_new(PipelineJob, 1);
    *job = (PipelineJob){runner,
                         pipeline,
                         outcome,
                         .step_runs = g_new(StepRun, pipeline->steps->len + 1),
                         .failed = json_array(),
                         .annotations = json_object(),
                         .sent = json_object()};
    EACH (const PipelineStep, step, pipeline->steps)
        job->step_runs[step_index] = (StepRun){job, step};
    return job;
}

void pipeline_job_free(PipelineJob *job)
{
    EACH_STEP_RUN (step_run, job)
        kube_log_free(step_run->log);
    g_free(job->step_runs);
    manifests_clear(&job->manifests);
    json_decref(job->pod);
    g_free(job->warning);
    json_decref(job->failed);
    json_decref(job->annotations);
    json_decref(job->sent);
    g_free(job);
}

void pipeline_job_note(const PipelineJob *job, const PipelineStep *step, NoteKind kind,
                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const PipelineRun *run = job->runner->run;
    g_autofree char *masked = secrets_mask(run->settings.secrets, text, false);
    run->on_note(&(RunNote){kind, job->pipeline, step, masked}, run->data);
}

static void enter(PipelineJob *job, JobPhase phase)
{
    job->phase = phase;
    job->phase_started = clock_now();
}

static const char *job_name(const PipelineJob *job)
{
    return json_text(job->manifests.job, "metadata.name");
}

static void finish(PipelineJob *job, RunResult result)
{
    job->outcome->result = result;
    job->outcome->time = clock_now() - job->started;
    if (result != RESULT_SUCCESS)
        json_array_append_new(job->runner->failed, json_string(job->pipeline->name));
    cancel_request(&job->stop_requests);
    EACH_STEP_RUN (step_run, job)
        if (step_run->log)
            kube_log_finish(step_run->log);
    enter(job, JOB_DRAINING);
}

void pipeline_job_abort(PipelineJob *job, RunResult result)
{
    job->aborted = true;
    finish(job, result);
}

/* Returns whether the request succeeded. If not, the job is aborted. */
static bool accept_creation(PipelineJob *job, const KubeReply *reply, const char *kind)
{
    if (reply->warning)
        pipeline_job_note(job, NULL, NOTE_WARNING, "%s", reply->warning);
    if (!reply->error)
        return true;
    pipeline_job_note(job, NULL, NOTE_FAILURE, "cannot create its %s: %s", kind,
                      reply->error->message);
    pipeline_job_abort(job, RESULT_FAILURE);
    return false;
}

/* No one else uses this run's names, so a conflict is with an earlier try whose reply was lost. */
static void on_secret(const KubeReply *reply, void *job)
{
    if (reply->status == 409 || accept_creation(job, reply, "Secret"))
        enter(job, JOB_RUNNING);
}

static void on_job(const KubeReply *reply, void *data)
{
    PipelineJob *job = data;
    Kube *kube = job->runner->run->kube;
    job->may_exist |= reply->status / 100 != 4 || reply->status == 409;
    if (json_text_is(reply->json, "reason", "AlreadyExists")) {
        g_autofree char *path = kube_path(kube, KUBE_BATCH, "jobs/%s", job_name(job));
        kube_send(kube, &(KubeRequest){.path = path}, on_job, job);
        return;
    }
    if (!accept_creation(job, reply, "Job"))
        return;
    json_t *secret = job->manifests.secret;
    if (!secret) {
        enter(job, JOB_RUNNING);
        return;
    }
    json_put(secret, "metadata.ownerReferences",
             json_pack("[{ss ss ss ss}]", "apiVersion", "batch/v1", "kind", "Job", "name",
                       job_name(job), "uid", json_text(reply->json, "metadata.uid")));
    g_autofree char *path = kube_path(kube, KUBE_CORE, "secrets");
    kube_send(kube, &(KubeRequest){"POST", path, secret}, on_secret, job);
}

static void create(PipelineJob *job)
{
    const PipelineRun *run = job->runner->run;
    JSON_EACH (skipped, job->pipeline->skipped_steps)
        pipeline_job_note(job, NULL, NOTE_PROGRESS, "%s", json_text(skipped, ""));
    g_autofree char *failed = json_join(job->runner->failed, ",");
    job->manifests =
        manifests_of(job->pipeline, &run->settings, failed, g_get_real_time() / G_USEC_PER_SEC);
    enter(job, JOB_CREATING);
    job->started = job->phase_started;
    g_autofree char *path = kube_path(run->kube, KUBE_BATCH, "jobs");
    kube_send(run->kube, &(KubeRequest){"POST", path, job->manifests.job}, on_job, job);
}

static void block(const PipelineJob *job)
{
    job->outcome->result = RESULT_BLOCKED;
    pipeline_job_note(job, NULL, NOTE_FAILURE, "blocked: %s has not run",
                      job->pipeline->blocker->name);
}

/* As in Drone, the status is that of the whole build, not only of the pipeline's dependencies. */
static void await_dependencies(PipelineJob *job)
{
    const Runner *runner = job->runner;
    const Pipeline *pipeline = job->pipeline;
    EACH (const Pipeline, other, pipeline->dependencies)
        if (((const PipelineJob *)runner->jobs->pdata[other->number - 1])->phase != JOB_DONE)
            return;
    bool failure = !json_is_blank(runner->failed);
    enter(job, JOB_DONE);
    if (pipeline->left_out)
        pipeline_job_note(job, NULL, NOTE_PROGRESS, "skipped: %s", pipeline->left_out);
    else if (cancel_requested(runner->run->cancel))
        job->outcome->result = RESULT_CANCELLED;
    else if (skipping_is_blocked(pipeline) && !failure)
        block(job);
    else if (!conditions_allow(pipeline->runs, failure))
        pipeline_job_note(job, NULL, NOTE_PROGRESS, "skipped: %s has failed",
                          failure ? "another pipeline" : "nothing");
    else
        create(job);
}

static void record_node(PipelineJob *job, const char *name)
{
    PipelineOutcome *outcome = job->outcome;
    outcome->node = g_strdup(name);
    JSON_EACH (node, job->runner->run->nodes)
        if (!outcome->platform && json_text_is(node, "metadata.name", name))
            outcome->platform = placement_platform_of(node);
    outcome->platform = outcome->platform ?: g_strdup(job->pipeline->platform);
    pipeline_job_note(job, NULL, NOTE_PROGRESS, "placed on %s (%s) as Job %s", name,
                      outcome->platform, job_name(job));
}

/* The Job's first pod is its only one, since a step must not run twice. */
static void update_pod(PipelineJob *job)
{
    const json_t *pods = job->runner->pods->objects;
    json_t *pod = json_object_get(pods, json_text(job->pod, "metadata.uid"));
    if (!job->pod)
        JSON_EACH_MEMBER (uid, candidate, pods)
            JSON_EACH (owner, json_at(candidate, "metadata.ownerReferences"))
                if (json_text_is(owner, "name", job_name(job)))
                    pod = candidate;
    job->pod_is_gone = job->pod && !pod;
    if (pod && pod != job->pod) {
        json_decref(job->pod);
        job->pod = json_incref(pod);
    }
    if (*json_text(pod, "spec.nodeName") && !job->outcome->node)
        record_node(job, json_text(pod, "spec.nodeName"));
}

/* For example by an eviction, or by a failed init container that the cluster has added. */
static bool was_ended_from_outside(const json_t *pod)
{
    return json_text_is(pod, "status.phase", "Failed") &&
           (json_at(pod, "status.reason") || !pod_status_has_container(pod, "terminated"));
}

static void supervise(PipelineJob *job)
{
    const PipelineRun *run = job->runner->run;
    update_pod(job);
    const json_t *pod = job->pod;
    if (cancel_requested(run->cancel)) {
        pipeline_job_note(job, NULL, NOTE_PROGRESS, "interrupted; removing its Job");
        pipeline_job_abort(job, RESULT_CANCELLED);
    } else if (clock_now() - job->started > run->settings.time_limit) {
        g_autofree char *limit = duration_format(run->settings.time_limit);
        pipeline_job_note(job, NULL, NOTE_FAILURE, "not done after %s; see --timeout", limit);
        pipeline_job_abort(job, RESULT_TIMED_OUT);
    } else if (was_ended_from_outside(pod)) {
        pipeline_job_note(job, NULL, NOTE_FAILURE, "its pod was ended: %s: %s",
                          json_text_or(pod, "status.reason", "Failed"),
                          json_text_or(pod, "status.message", "no step had started"));
        pipeline_job_abort(job, RESULT_FAILURE);
    } else if (job->pod_is_gone || json_at(pod, "metadata.deletionTimestamp")) {
        pipeline_job_note(job, NULL, NOTE_FAILURE, "its pod was deleted");
        pipeline_job_abort(job, RESULT_FAILURE);
    } else if (start_failure_ends_pod(job)) {
        pipeline_job_abort(job, RESULT_FAILURE);
    } else if (pod && step_sequence_advance(job)) {
        finish(job, json_is_blank(job->failed) ? RESULT_SUCCESS : RESULT_FAILURE);
    }
}

static void on_removed(const KubeReply *reply, void *data)
{
    PipelineJob *job = data;
    bool remains = reply->error && reply->status != 404;
    if (remains)
        pipeline_job_note(job, NULL, NOTE_WARNING,
                          "cannot remove the Job %s, which will expire by itself: %s",
                          job_name(job), reply->error->message);
    enter(job, job->aborted && !remains ? JOB_TERMINATING : JOB_DONE);
}

static void drain(PipelineJob *job)
{
    bool may_wait = !(job->aborted || cancel_requested(job->runner->run->cancel)) ||
                    clock_now() - job->phase_started < LOG_DRAIN_TIMEOUT;
    EACH_STEP_RUN (step_run, job) {
        if (!step_run->log || kube_log_has_ended(step_run->log))
            continue;
        if (may_wait)
            return;
        kube_log_abandon(step_run->log);
    }
    enter(job, job->may_exist ? JOB_REMOVING : JOB_DONE);
    if (!job->may_exist)
        return;
    /* Unless it is told otherwise, Kubernetes orphans what a Job owns. */
    Kube *kube = job->runner->run->kube;
    g_autofree char *path =
        kube_path(kube, KUBE_BATCH, "jobs/%s?propagationPolicy=Background", job_name(job));
    kube_send(kube, &(KubeRequest){"DELETE", path}, on_removed, job);
}

static void await_stop(PipelineJob *job)
{
    update_pod(job);
    if (job->pod_is_gone || !pod_status_has_container(job->pod, "running") ||
        clock_now() - job->phase_started > TERMINATION_TIMEOUT)
        enter(job, JOB_DONE);
}

void pipeline_job_advance(PipelineJob *job)
{
    /* The other phases end with a reply. */
    static void (*const actions[JOB_DONE + 1])(PipelineJob *) = {
        [JOB_WAITING] = await_dependencies,
        [JOB_RUNNING] = supervise,
        [JOB_DRAINING] = drain,
        [JOB_TERMINATING] = await_stop,
    };
    if (actions[job->phase])
        actions[job->phase](job);
}
