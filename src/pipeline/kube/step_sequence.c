/*
 * The steps of a running pipeline. GATE_SHELL steps start by themselves, and berth only watches
 * them. It lets GATE_HELD steps start, and tells the pod about step ends that no gate has recorded.
 */
#include "pipeline/kube/internal.h"

#include "base/each.h"
#include "base/text.h"
#include "pipeline/kube/script_internal.h"

static void on_line(const char *text, bool cut, void *data)
{
    const StepRun *step_run = data;
    const PipelineRun *run = step_run->job->runner->run;
    /* Removes colours first, because a colour code inside a secret would defeat the mask. */
    g_autofree char *plain = text_without_colours(text);
    g_autofree char *masked = secrets_mask(run->settings.secrets, plain, cut);
    run->on_note(&(RunNote){NOTE_OUTPUT, step_run->job->pipeline, step_run->step, masked},
                 run->data);
    if (cut)
        pipeline_job_note(step_run->job, step_run->step, NOTE_WARNING,
                          "a line was cut after 1 MiB");
}

static void annotate_failures(const PipelineJob *job)
{
    g_autofree char *failed = json_join(job->failed, ",");
    json_object_set_new(job->annotations, ANNOTATION_PREFIX ANNOTATION_FAILED, json_string(failed));
}

/* A NULL `status` withdraws the permission. */
static void allow_start(const StepRun *step_run, const char *status)
{
    g_autofree char *key =
        g_strdup_printf(ANNOTATION_PREFIX ANNOTATION_START, step_run->step->number);
    json_object_set_new(step_run->job->annotations, key, json_string(status ?: ""));
    annotate_failures(step_run->job);
}

/* `announce` sets an annotation, for when the other steps cannot see the end themselves. */
static void end_step(StepRun *step_run, bool announce)
{
    const PipelineJob *job = step_run->job;
    step_run->state = STEP_RUN_DONE;
    if (!announce)
        return;
    const char *ended = json_text(job->annotations, ANNOTATION_PREFIX ANNOTATION_ENDED);
    json_object_set_new(
        job->annotations, ANNOTATION_PREFIX ANNOTATION_ENDED,
        json_sprintf("%s %u%s", ended, step_run->step->number, job->halted ? " " ALL_STEPS : ""));
    annotate_failures(job);
}

static void skip(StepRun *step_run, bool announce)
{
    pipeline_job_note(step_run->job, step_run->step, NOTE_PROGRESS, "skipped");
    end_step(step_run, announce);
}

static void count_failure(const StepRun *step_run)
{
    PipelineJob *job = step_run->job;
    if (step_run->step->failure == FAILURE_IGNORE)
        pipeline_job_note(job, step_run->step, NOTE_PROGRESS, "its failure is ignored");
    else
        json_array_append_new(job->failed, json_string(step_run->step->name));
    if (step_run->step->failure == FAILURE_FAIL_FAST)
        pipeline_job_abort(job, RESULT_FAILURE);
}

static bool never_started(const json_t *end)
{
    return g_strv_contains(WORDS("StartError", "ContainerCannotRun"), json_text(end, "reason"));
}

static void handle_exit(StepRun *step_run, const json_t *end)
{
    PipelineJob *job = step_run->job;
    bool has_gate = step_run->step->gate == GATE_SHELL;
    int code = (int)json_int(end, "exitCode");
    if (has_gate && json_text_is(end, "message", GATE_SKIPPED) && code == 0) {
        skip(step_run, false);
        return;
    }
    if (never_started(end) && !step_run->wanted) {
        skip(step_run, true);
        return;
    }
    if (kube_log_error(step_run->log) && !never_started(end))
        pipeline_job_note(job, step_run->step, NOTE_WARNING, "its log may lack lines: %s",
                          kube_log_error(step_run->log)->message);

    if (never_started(end))
        pipeline_job_note(job, step_run->step, NOTE_FAILURE, "cannot start: %s",
                          json_text(end, "message"));
    else if (code == EXIT_CODE_SKIP_REST)
        pipeline_job_note(job, step_run->step, NOTE_PROGRESS,
                          "exit code %d skips the remaining steps", code);
    else if (code)
        pipeline_job_note(job, step_run->step, NOTE_FAILURE, "failed with exit code %d%s", code,
                          json_text_is(end, "reason", "OOMKilled") ? " (OOMKilled)" : "");
    job->halted |= code == EXIT_CODE_SKIP_REST;
    if (code && code != EXIT_CODE_SKIP_REST)
        count_failure(step_run);
    end_step(step_run, !has_gate || !json_text_is(end, "message", GATE_RAN));
}

static const json_t *status_of(const StepRun *step_run)
{
    JSON_EACH (status, json_at(step_run->job->pod, "status.containerStatuses"))
        if (json_text_is(status, "name", step_run->step->container))
            return status;
    return NULL;
}

static void await_start(StepRun *step_run, const json_t *status)
{
    if (!step_run->wanted && pod_status_is_start_error(status)) {
        skip(step_run, true);
    } else if (start_failure_ends_step(step_run, status)) {
        count_failure(step_run);
        allow_start(step_run, NULL);
        end_step(step_run, true);
    }
}

static bool has_dependents(const StepRun *step_run)
{
    EACH (const PipelineStep, step, step_run->job->pipeline->steps)
        if (g_ptr_array_find(step->dependencies, step_run->step, NULL))
            return true;
    return false;
}

/* A step's log is read only while the step is active, so that lines come in order. */
static void follow(StepRun *step_run)
{
    const PipelineJob *job = step_run->job;
    const json_t *status = status_of(step_run), *end = json_at(status, "state.terminated");
    if (!end && !json_at(status, "state.running")) {
        await_start(step_run, status);
        return;
    }
    if (!step_run->log)
        step_run->log =
            kube_log_follow(job->runner->run->kube, json_text(job->pod, "metadata.name"),
                            step_run->step->container, on_line, step_run);
    if (step_run->step->detached && !never_started(end)) {
        step_run->in_background = true;
        /* No step depends on a service that starts with the pod. */
        end_step(step_run, has_dependents(step_run) && (step_run->step->gate != GATE_SHELL || end));
        return;
    }
    if (end)
        kube_log_finish(step_run->log);
    if (end && (never_started(end) || kube_log_has_ended(step_run->log)))
        handle_exit(step_run, end);
}

static bool shares_network(const StepRun *step_run)
{
    EACH_STEP_RUN (other, step_run->job)
        if (other != step_run && other->step->detached)
            return true;
    return false;
}

/* As in Drone, the end fails nothing. But another service may then answer in this one's place. */
static void watch_background(StepRun *step_run)
{
    const json_t *end = json_at(status_of(step_run), "state.terminated");
    if (!end)
        return;
    step_run->in_background = false;
    kube_log_finish(step_run->log);
    int code = (int)json_int(end, "exitCode");
    if (json_text_is(end, "message", GATE_SKIPPED))
        return;
    pipeline_job_note(step_run->job, step_run->step, code ? NOTE_WARNING : NOTE_PROGRESS,
                      "ended early with exit code %d%s", code,
                      json_text_is(end, "reason", "OOMKilled") ? " (OOMKilled)"
                      : code && shares_network(step_run)
                          ? "; if another service took its port, that one now answers to both names"
                          : "");
}

static void await_dependencies(StepRun *step_run)
{
    const PipelineJob *job = step_run->job;
    EACH (const PipelineStep, other, step_run->step->dependencies)
        if (job->step_runs[other->number - 1].state != STEP_RUN_DONE)
            return;
    bool failure = !json_is_blank(job->failed);
    step_run->state = STEP_RUN_ACTIVE;
    step_run->wanted = !job->halted && conditions_allow(step_run->step->runs, failure);
    if (step_run->step->gate == GATE_HELD && step_run->wanted)
        allow_start(step_run, failure ? "failure" : "success");
    else if (step_run->step->gate == GATE_HELD)
        skip(step_run, true);
}

static void on_sent(const KubeReply *reply, void *data)
{
    PipelineJob *job = data;
    job->is_sending = false;
    job->failed_sends = reply->error ? job->failed_sends + 1 : 0;
    if (!reply->error || job->phase != JOB_RUNNING)
        return;
    json_object_clear(job->sent);
    if (reply->status / 100 == 4 && reply->status != 409 && reply->status != 429) {
        pipeline_job_note(job, NULL, NOTE_FAILURE, "cannot tell its pod to go on: %s",
                          reply->error->message);
        pipeline_job_abort(job, RESULT_FAILURE);
    }
}

static bool has_waiting_steps(const PipelineJob *job)
{
    EACH_STEP_RUN (step_run, job)
        if (step_run->state != STEP_RUN_DONE && step_run->step->gate != GATE_NONE)
            return true;
    return false;
}

static void send_annotations(PipelineJob *job)
{
    if (job->is_sending || json_equal(job->annotations, job->sent) || !has_waiting_steps(job))
        return;
    Kube *kube = job->runner->run->kube;
    g_autofree char *pod = g_uri_escape_string(json_text(job->pod, "metadata.name"), NULL, FALSE);
    g_autofree char *path = kube_path(kube, KUBE_CORE, "pods/%s", pod);
    json_auto_t *patch = json_pack("{s{sO}}", "metadata", "annotations", job->annotations);
    json_object_update(job->sent, job->annotations);
    job->is_sending = true;
    kube_send(
        kube,
        &(KubeRequest){"PATCH", path, patch, kube_backoff(job->failed_sends), &job->stop_requests},
        on_sent, job);
}

bool step_sequence_advance(PipelineJob *job)
{
    bool moved = true, all_done = true;
    while (moved) {
        moved = false;
        all_done = true;
        EACH_STEP_RUN (step_run, job) {
            StepRunState before = step_run->state;
            if (step_run->state == STEP_RUN_PENDING)
                await_dependencies(step_run);
            else if (step_run->state == STEP_RUN_ACTIVE)
                follow(step_run);
            if (step_run->in_background)
                watch_background(step_run);
            if (job->phase != JOB_RUNNING)
                return false;
            moved |= step_run->state != before;
            all_done &= step_run->state == STEP_RUN_DONE;
        }
    }
    send_annotations(job);
    return all_done;
}
