/*
 * Pods and containers that do not start. Kubernetes tries again for ever, and often in the end it
 * works. So an obstacle is told at once, and fails the pipeline when it has lasted too long.
 */
#include "pipeline/kube/internal.h"

#include "base/each.h"
#include "base/text.h"
#include "base/units.h"
#include "pipeline/kube/container.h"

#define QUERY_INTERVAL (3 * SECOND)

/* What a registry or a runtime says when another try would end the same way. */
#define HOPELESS                                                                                   \
    "not found|manifest unknown|no match for platform|denied|unauthorized|authorization failed"

/* `reason` is NULL while there is no obstacle. A `quiet` one is usual for a moment. */
static bool outlasts(const Stage *stage, const PipelineStep *step, StartFailure *obstacle,
                     const char *reason, bool quiet)
{
    if (!reason) {
        obstacle->since = 0;
        return false;
    }
    obstacle->since = obstacle->since ?: clock_now();
    if (clock_now() - obstacle->since >= stage->runner->run->patience) {
        stage_say(stage, step, NOTE_FAILURE, "cannot start: %s", reason);
        return true;
    }
    if (!quiet && !obstacle->told)
        stage_say(stage, step, NOTE_WARNING, "waiting: %s", reason);
    obstacle->told |= !quiet;
    return false;
}

bool obstacles_meet(const json_t *status)
{
    const json_t *waiting = json_at(status, "state.waiting");
    return !g_strv_contains(WORDS("", "ContainerCreating", "PodInitializing"),
                            json_text(waiting, "reason")) &&
           !strstr(json_text(waiting, "message"), "missing value for " HOLDING_VARIABLE);
}

bool obstacles_stop_turn(StepRun *turn, const json_t *status)
{
    const char *reason = json_text(status, "state.waiting.reason");
    const char *message = json_text(status, "state.waiting.message");
    g_autofree char *both =
        obstacles_meet(status) ? g_strconcat(reason, ": ", message, NULL) : NULL;
    if (g_strv_contains(WORDS("InvalidImageName", "ErrImageNeverPull"), reason) ||
        (strstr(reason, "ImagePull") &&
         g_regex_match_simple(HOPELESS, message, G_REGEX_CASELESS, 0))) {
        stage_say(turn->stage, turn->step, NOTE_FAILURE, "cannot start: %s", both);
        return true;
    }
    return outlasts(turn->stage, turn->step, &turn->obstacle, both, false);
}

bool pod_has_container(const json_t *pod, const char *state)
{
    JSON_EACH (status, json_at(pod, "status.containerStatuses"))
        if (json_at(json_at(status, "state"), state))
            return true;
    return false;
}

static const char *time_of(const json_t *event)
{
    return json_text_or(event, "lastTimestamp", json_text(event, "eventTime"));
}

static void on_events(const KubeReply *reply, void *data)
{
    Stage *stage = data;
    const json_t *latest = NULL;
    JSON_EACH (event, json_at(reply->json, "items"))
        if (strcmp(time_of(event), time_of(latest)) >= 0)
            latest = event;
    g_clear_pointer(&stage->warning, g_free);
    if (json_text_is(latest, "type", "Warning") &&
        !json_text_is(latest, "reason", "FailedScheduling"))
        stage->warning =
            g_strconcat(json_text(latest, "reason"), ": ", json_text(latest, "message"), NULL);
    stage->next_query = clock_now() + QUERY_INTERVAL;
    stage->is_querying = false;
}

/* A quota, an admission policy, a volume or the network shows only in events. */
static void query_events(Stage *stage)
{
    stage->next_query = stage->next_query ?: clock_now() + QUERY_INTERVAL;
    if (stage->is_querying || clock_now() < stage->next_query)
        return;
    Kube *kube = stage->runner->run->kube;
    g_autofree char *name = g_uri_escape_string(
        json_text(stage->pod ?: stage->manifests.job, "metadata.name"), NULL, FALSE);
    g_autofree char *path =
        kube_path(kube, KUBE_CORE, "events?fieldSelector=involvedObject.name%%3D%s", name);
    stage->is_querying = true;
    kube_list(kube, &(KubeRequest){.path = path, .cancel = &stage->stop_requests}, on_events,
              stage);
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

/* A pipeline that has a node may be all that is in the way. */
static bool may_be_given_room(const Stage *stage)
{
    EACH (const Stage, other, stage->runner->stages)
        if (other->outcome->node && other->phase != STAGE_OVER &&
            g_str_equal(other->pipeline->platform, stage->pipeline->platform))
            return true;
    return false;
}

static bool has_reached_containers(const json_t *pod)
{
    JSON_EACH (status, json_at(pod, "status.containerStatuses"))
        if (obstacles_meet(status))
            return true;
    return pod_has_container(pod, "running") || pod_has_container(pod, "terminated");
}

static PodProgress progress_of(const json_t *pod)
{
    if (!json_at(pod, "spec.nodeName"))
        return pod ? POD_MADE : POD_ORDERED;
    return json_at(pod, "status.containerStatuses") ? POD_TAKEN_UP : POD_PLACED;
}

bool obstacles_stop_pod(Stage *stage)
{
    /* Once a node is at work on it, silence is no obstacle: a pull takes as long as it takes. */
    static const char *const silences[POD_TAKEN_UP + 1] = {
        [POD_ORDERED] = "Kubernetes has made no pod for the Job",
        [POD_MADE] = "no scheduler has placed the pod",
        [POD_PLACED] = "the node has not taken up the pod",
    };
    if (has_reached_containers(stage->pod))
        return false;
    PodProgress progress = progress_of(stage->pod);
    if (progress != stage->progress) {
        stage->progress = progress;
        stage->obstacle = (StartFailure){0};
        g_clear_pointer(&stage->warning, g_free);
    }
    query_events(stage);
    g_autofree char *unscheduled = why_unscheduled(stage->pod);
    if (unscheduled && may_be_given_room(stage))
        stage->obstacle.since = 0;
    const char *reason = unscheduled ?: stage->warning;
    return outlasts(stage, NULL, &stage->obstacle, reason ?: silences[progress], !reason);
}
