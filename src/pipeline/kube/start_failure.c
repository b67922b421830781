/*
 * Pods and containers that do not start. Kubernetes retries for ever, and often succeeds later. So
 * a failure is reported at once, but fails the pipeline only after the start timeout.
 */
#include "pipeline/kube/internal.h"

#include "base/each.h"
#include "base/text.h"
#include "base/units.h"
#include "pipeline/kube/host_path_internal.h"

#define QUERY_INTERVAL (3 * SECOND)

/* Errors of a registry or a runtime that a retry will not fix. */
#define PERMANENT_ERRORS                                                                           \
    "not found|manifest unknown|no match for platform|denied|unauthorized|authorization failed"

static int64_t pod_timeout(const PipelineJob *job)
{
    const PipelineRun *run = job->runner->run;
    return job->progress == POD_CREATED ? MAX(run->node_timeout, run->start_timeout)
                                        : run->start_timeout;
}

/* `reason` is NULL while nothing is wrong. A `quiet` reason is normal at first: no warning. */
static bool has_timed_out(const PipelineJob *job, const PipelineStep *step,
                          StartFailure *start_failure, const char *reason, bool quiet)
{
    if (!reason) {
        start_failure->since = 0;
        return false;
    }
    start_failure->since = start_failure->since ?: clock_now();
    if (clock_now() - start_failure->since >=
        (step ? job->runner->run->start_timeout : pod_timeout(job))) {
        pipeline_job_note(job, step, NOTE_FAILURE, "cannot start: %s", reason);
        return true;
    }
    if (!quiet && !start_failure->warned)
        pipeline_job_note(job, step, NOTE_WARNING, "waiting: %s", reason);
    start_failure->warned |= !quiet;
    return false;
}

bool start_failure_ends_step(StepRun *step_run, const json_t *status)
{
    const char *reason = json_text(status, "state.waiting.reason");
    const char *message = json_text(status, "state.waiting.message");
    g_autofree char *both =
        pod_status_is_start_error(status) ? g_strconcat(reason, ": ", message, NULL) : NULL;
    if (g_strv_contains(WORDS("InvalidImageName", "ErrImageNeverPull"), reason) ||
        (strstr(reason, "ImagePull") &&
         g_regex_match_simple(PERMANENT_ERRORS, message, G_REGEX_CASELESS, 0))) {
        pipeline_job_note(step_run->job, step_run->step, NOTE_FAILURE, "cannot start: %s", both);
        return true;
    }
    return has_timed_out(step_run->job, step_run->step, &step_run->start_failure, both, false);
}

static const char *time_of(const json_t *event)
{
    return json_text_or(event, "lastTimestamp", json_text(event, "eventTime"));
}

static void on_events(const KubeReply *reply, void *data)
{
    PipelineJob *job = data;
    const json_t *latest = NULL;
    JSON_EACH (event, json_at(reply->json, "items"))
        if (strcmp(time_of(event), time_of(latest)) >= 0)
            latest = event;
    g_clear_pointer(&job->warning, g_free);
    if (json_text_is(latest, "type", "Warning") &&
        !json_text_is(latest, "reason", "FailedScheduling"))
        job->warning =
            g_strconcat(json_text(latest, "reason"), ": ", json_text(latest, "message"), NULL);
    job->next_query = clock_now() + QUERY_INTERVAL;
    job->is_querying = false;
}

/* A quota, an admission policy, a volume or the network shows only in events. */
static void query_events(PipelineJob *job)
{
    job->next_query = job->next_query ?: clock_now() + QUERY_INTERVAL;
    if (job->is_querying || clock_now() < job->next_query)
        return;
    Kube *kube = job->runner->run->kube;
    g_autofree char *name = g_uri_escape_string(
        json_text(job->pod ?: job->manifests.job, "metadata.name"), NULL, FALSE);
    g_autofree char *path =
        kube_path(kube, KUBE_CORE, "events?fieldSelector=involvedObject.name%%3D%s", name);
    job->is_querying = true;
    kube_list(kube, &(KubeRequest){.path = path, .cancel = &job->stop_requests}, on_events, job);
}

static char *why_unscheduled(const json_t *pod)
{
    JSON_EACH (condition, json_at(pod, "status.conditions"))
        if (json_text_is(condition, "type", "PodScheduled") &&
            json_text_is(condition, "status", "False"))
            return g_strconcat(json_text(condition, "reason"), ": ",
                               json_text(condition, "message"), NULL);
    return NULL;
}

/* Another pipeline of this run may hold the resources, and will free them when it ends. */
static bool may_get_resources(const PipelineJob *job)
{
    EACH (const PipelineJob, other, job->runner->jobs)
        if (other->outcome->node && other->phase != JOB_DONE &&
            g_str_equal(other->pipeline->platform, job->pipeline->platform))
            return true;
    return false;
}

static bool has_reached_containers(const json_t *pod)
{
    JSON_EACH (status, json_at(pod, "status.containerStatuses"))
        if (pod_status_is_start_error(status))
            return true;
    return pod_status_has_container(pod, "running") || pod_status_has_container(pod, "terminated");
}

static PodProgress progress_of(const json_t *pod)
{
    if (!json_at(pod, "spec.nodeName"))
        return pod ? POD_CREATED : POD_REQUESTED;
    return json_at(pod, "status.containerStatuses") ? POD_ACCEPTED : POD_SCHEDULED;
}

bool start_failure_ends_pod(PipelineJob *job)
{
    /* There is no timeout once the kubelet has accepted the pod, because a pull may be slow. */
    static const char *const default_reasons[POD_ACCEPTED + 1] = {
        [POD_REQUESTED] = "Kubernetes has made no pod for the Job",
        [POD_CREATED] = "no scheduler has placed the pod",
        [POD_SCHEDULED] = "the node has not taken up the pod",
    };
    if (has_reached_containers(job->pod))
        return false;
    PodProgress progress = progress_of(job->pod);
    if (progress != job->progress) {
        job->progress = progress;
        job->start_failure = (StartFailure){0};
        g_clear_pointer(&job->warning, g_free);
    }
    query_events(job);
    g_autofree char *missing =
        job->warning ? host_path_explain(job->warning, json_text(job->pod, "spec.nodeName")) : NULL;
    if (missing) {
        pipeline_job_note(job, NULL, NOTE_FAILURE, "cannot start: %s", missing);
        return true;
    }
    g_autofree char *unscheduled = why_unscheduled(job->pod);
    if (unscheduled && may_get_resources(job))
        job->start_failure.since = 0;
    const char *reason = unscheduled ?: job->warning;
    return has_timed_out(job, NULL, &job->start_failure, reason ?: default_reasons[progress],
                         !reason);
}
