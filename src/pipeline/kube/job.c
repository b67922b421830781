/* One pipeline, from the creation of its Job to the removal. */
#include "pipeline/kube/internal.h"

#include "base/each.h"
#include "base/units.h"
#include "pipeline/kube/placement.h"

#define LAST_WORDS_TIMEOUT (2 * SECOND)
#define LEAVING_TIMEOUT (15 * SECOND)

Stage *stage_new(Runner *runner, PipelineOutcome *outcome)
{
    const Pipeline *pipeline = outcome->pipeline;
    Stage *stage = g_new(Stage, 1);
    *stage = (Stage){runner,
                     pipeline,
                     outcome,
                     .turns = g_new(StepRun, pipeline->steps->len + 1),
                     .failed = json_array(),
                     .news = json_object(),
                     .sent = json_object()};
    EACH (const PipelineStep, step, pipeline->steps)
        stage->turns[step_index] = (StepRun){stage, step};
    return stage;
}

void stage_free(Stage *stage)
{
    EACH_TURN (turn, stage)
        kube_log_free(turn->log);
    g_free(stage->turns);
    manifests_clear(&stage->manifests);
    json_decref(stage->pod);
    g_free(stage->warning);
    json_decref(stage->failed);
    json_decref(stage->news);
    json_decref(stage->sent);
    g_free(stage);
}

void stage_say(const Stage *stage, const PipelineStep *step, NoteKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const PipelineRun *run = stage->runner->run;
    g_autofree char *masked = secrets_mask(run->settings.secrets, text, false);
    run->on_note(&(RunNote){kind, stage->pipeline, step, masked}, run->data);
}

static void enter(Stage *stage, StagePhase phase)
{
    stage->phase = phase;
    stage->phase_started = clock_now();
}

static const char *job_name(const Stage *stage)
{
    return json_text(stage->manifests.job, "metadata.name");
}

static void conclude(Stage *stage, RunResult result)
{
    stage->outcome->result = result;
    stage->outcome->time = clock_now() - stage->started;
    if (result != RESULT_SUCCESS)
        json_array_append_new(stage->runner->failed, json_string(stage->pipeline->name));
    cancel_request(&stage->stop_requests);
    EACH_TURN (turn, stage)
        if (turn->log)
            kube_log_finish(turn->log);
    enter(stage, STAGE_DRAINING);
}

void stage_cut_short(Stage *stage, RunResult result)
{
    stage->cut_short = true;
    conclude(stage, result);
}

/* Returns whether the request went well. If not, the stage has ended. */
static bool accept_creation(Stage *stage, const KubeReply *reply, const char *kind)
{
    if (reply->warning)
        stage_say(stage, NULL, NOTE_WARNING, "%s", reply->warning);
    if (!reply->error)
        return true;
    stage_say(stage, NULL, NOTE_FAILURE, "cannot create its %s: %s", kind, reply->error->message);
    stage_cut_short(stage, RESULT_FAILURE);
    return false;
}

/* No one else uses this run's names, so a conflict is with an earlier try whose reply was lost. */
static void on_secret(const KubeReply *reply, void *stage)
{
    if (reply->status == 409 || accept_creation(stage, reply, "Secret"))
        enter(stage, STAGE_RUNNING);
}

static void on_job(const KubeReply *reply, void *data)
{
    Stage *stage = data;
    Kube *kube = stage->runner->run->kube;
    stage->may_exist |= reply->status / 100 != 4 || reply->status == 409;
    if (json_text_is(reply->json, "reason", "AlreadyExists")) {
        g_autofree char *path = kube_path(kube, KUBE_BATCH, "jobs/%s", job_name(stage));
        kube_send(kube, &(KubeRequest){.path = path}, on_job, stage);
        return;
    }
    if (!accept_creation(stage, reply, "Job"))
        return;
    json_t *secret = stage->manifests.secret;
    if (!secret) {
        enter(stage, STAGE_RUNNING);
        return;
    }
    json_put(secret, "metadata.ownerReferences",
             json_pack("[{ss ss ss ss}]", "apiVersion", "batch/v1", "kind", "Job", "name",
                       job_name(stage), "uid", json_text(reply->json, "metadata.uid")));
    g_autofree char *path = kube_path(kube, KUBE_CORE, "secrets");
    kube_send(kube, &(KubeRequest){"POST", path, secret}, on_secret, stage);
}

static void create(Stage *stage)
{
    const PipelineRun *run = stage->runner->run;
    JSON_EACH (omission, stage->pipeline->omissions)
        stage_say(stage, NULL, NOTE_PROGRESS, "%s", json_text(omission, ""));
    g_autofree char *failed = json_join(stage->runner->failed, ",");
    stage->manifests = manifests_of(stage->pipeline, &run->settings, failed);
    enter(stage, STAGE_CREATING);
    stage->started = stage->phase_started;
    g_autofree char *path = kube_path(run->kube, KUBE_BATCH, "jobs");
    kube_send(run->kube, &(KubeRequest){"POST", path, stage->manifests.job}, on_job, stage);
}

/* As in Drone, the status is that of the whole build, and not only of what the pipeline awaits. */
static void await_others(Stage *stage)
{
    const Runner *runner = stage->runner;
    const Pipeline *pipeline = stage->pipeline;
    EACH (const Pipeline, other, pipeline->awaits)
        if (((const Stage *)runner->stages->pdata[other->number - 1])->phase != STAGE_OVER)
            return;
    bool failure = !json_is_blank(runner->failed);
    enter(stage, STAGE_OVER);
    if (pipeline->left_out)
        stage_say(stage, NULL, NOTE_PROGRESS, "skipped: %s", pipeline->left_out);
    else if (cancel_requested(runner->run->cancel))
        stage->outcome->result = RESULT_CANCELLED;
    else if (!runs_after(pipeline->runs, failure))
        stage_say(stage, NULL, NOTE_PROGRESS, "skipped: %s has failed",
                  failure ? "another pipeline" : "nothing");
    else
        create(stage);
}

static void note_node(Stage *stage, const char *name)
{
    PipelineOutcome *outcome = stage->outcome;
    outcome->node = g_strdup(name);
    JSON_EACH (node, stage->runner->run->nodes)
        if (!outcome->platform && json_text_is(node, "metadata.name", name))
            outcome->platform = placement_platform_of(node);
    outcome->platform = outcome->platform ?: g_strdup(stage->pipeline->platform);
    stage_say(stage, NULL, NOTE_PROGRESS, "placed on %s (%s) as Job %s", name, outcome->platform,
              job_name(stage));
}

/* The Job's first pod is its only one, since a step must not run twice. */
static void look_at_pod(Stage *stage)
{
    const json_t *pods = stage->runner->pods->objects;
    json_t *pod = json_object_get(pods, json_text(stage->pod, "metadata.uid"));
    if (!stage->pod)
        JSON_EACH_MEMBER (uid, candidate, pods)
            JSON_EACH (owner, json_at(candidate, "metadata.ownerReferences"))
                if (json_text_is(owner, "name", job_name(stage)))
                    pod = candidate;
    stage->pod_is_gone = stage->pod && !pod;
    if (pod && pod != stage->pod) {
        json_decref(stage->pod);
        stage->pod = json_incref(pod);
    }
    if (*json_text(pod, "spec.nodeName") && !stage->outcome->node)
        note_node(stage, json_text(pod, "spec.nodeName"));
}

/* By an eviction, say, or by an init container that the cluster has added. */
static bool was_ended_from_outside(const json_t *pod)
{
    return json_text_is(pod, "status.phase", "Failed") &&
           (json_at(pod, "status.reason") || !pod_has_container(pod, "terminated"));
}

static void supervise(Stage *stage)
{
    const PipelineRun *run = stage->runner->run;
    look_at_pod(stage);
    const json_t *pod = stage->pod;
    if (cancel_requested(run->cancel)) {
        stage_say(stage, NULL, NOTE_PROGRESS, "interrupted; removing its Job");
        stage_cut_short(stage, RESULT_CANCELLED);
    } else if (clock_now() - stage->started > run->settings.time_limit) {
        g_autofree char *limit = duration_format(run->settings.time_limit);
        stage_say(stage, NULL, NOTE_FAILURE, "not done after %s; see --timeout", limit);
        stage_cut_short(stage, RESULT_TIMED_OUT);
    } else if (was_ended_from_outside(pod)) {
        stage_say(stage, NULL, NOTE_FAILURE, "its pod was ended: %s: %s",
                  json_text_or(pod, "status.reason", "Failed"),
                  json_text_or(pod, "status.message", "no step had started"));
        stage_cut_short(stage, RESULT_FAILURE);
    } else if (stage->pod_is_gone || json_at(pod, "metadata.deletionTimestamp")) {
        stage_say(stage, NULL, NOTE_FAILURE, "its pod was deleted");
        stage_cut_short(stage, RESULT_FAILURE);
    } else if (obstacles_stop_pod(stage)) {
        stage_cut_short(stage, RESULT_FAILURE);
    } else if (pod && turns_advance(stage)) {
        conclude(stage, json_is_blank(stage->failed) ? RESULT_SUCCESS : RESULT_FAILURE);
    }
}

static void on_removed(const KubeReply *reply, void *data)
{
    Stage *stage = data;
    bool remains = reply->error && reply->status != 404;
    if (remains)
        stage_say(stage, NULL, NOTE_WARNING,
                  "cannot remove the Job %s, which will expire by itself: %s", job_name(stage),
                  reply->error->message);
    enter(stage, stage->cut_short && !remains ? STAGE_LEAVING : STAGE_OVER);
}

static void drain(Stage *stage)
{
    bool is_patient = !(stage->cut_short || cancel_requested(stage->runner->run->cancel)) ||
                      clock_now() - stage->phase_started < LAST_WORDS_TIMEOUT;
    EACH_TURN (turn, stage) {
        if (!turn->log || kube_log_has_ended(turn->log))
            continue;
        if (is_patient)
            return;
        kube_log_abandon(turn->log);
    }
    enter(stage, stage->may_exist ? STAGE_REMOVING : STAGE_OVER);
    if (!stage->may_exist)
        return;
    /* Unless it is told otherwise, Kubernetes orphans what a Job owns. */
    Kube *kube = stage->runner->run->kube;
    g_autofree char *path =
        kube_path(kube, KUBE_BATCH, "jobs/%s?propagationPolicy=Background", job_name(stage));
    kube_send(kube, &(KubeRequest){"DELETE", path}, on_removed, stage);
}

static void await_stop(Stage *stage)
{
    look_at_pod(stage);
    if (stage->pod_is_gone || !pod_has_container(stage->pod, "running") ||
        clock_now() - stage->phase_started > LEAVING_TIMEOUT)
        enter(stage, STAGE_OVER);
}

void stage_advance(Stage *stage)
{
    /* The other phases end with a reply. */
    static void (*const moves[STAGE_OVER + 1])(Stage *) = {
        [STAGE_WAITING] = await_others,
        [STAGE_RUNNING] = supervise,
        [STAGE_DRAINING] = drain,
        [STAGE_LEAVING] = await_stop,
    };
    if (moves[stage->phase])
        moves[stage->phase](stage);
}
