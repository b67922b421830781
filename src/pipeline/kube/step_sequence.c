/*
 * The steps of a running pipeline. Those with a shell take their turns by themselves, and berth
 * only follows. It lets the held ones start, and tells the pod of the ends that no gate saw.
 */
#include "pipeline/kube/internal.h"

#include "base/each.h"
#include "base/text.h"
#include "pipeline/kube/script.h"

static void on_line(const char *text, bool cut, void *data)
{
    const StepRun *turn = data;
    const PipelineRun *run = turn->stage->runner->run;
    /* Colours go first, or one in the middle of a secret would get it past the mask. */
    g_autofree char *plain = text_without_colours(text);
    g_autofree char *masked = secrets_mask(run->settings.secrets, plain, cut);
    run->on_note(&(RunNote){NOTE_OUTPUT, turn->stage->pipeline, turn->step, masked}, run->data);
    if (cut)
        stage_say(turn->stage, turn->step, NOTE_WARNING, "a line was cut after 1 MiB");
}

static void note_failures(const Stage *stage)
{
    g_autofree char *failed = json_join(stage->failed, ",");
    json_object_set_new(stage->news, NEWS_PREFIX NEWS_FAILED, json_string(failed));
}

/* A NULL `status` takes the permission back. */
static void permit(const StepRun *turn, const char *status)
{
    g_autofree char *key = g_strdup_printf(NEWS_PREFIX NEWS_TURN, turn->step->number);
    json_object_set_new(turn->stage->news, key, json_string(status ?: ""));
    note_failures(turn->stage);
}

/* With `announce`, the steps in the pod have no other way to learn of it. */
static void end_turn(StepRun *turn, bool announce)
{
    const Stage *stage = turn->stage;
    turn->state = TURN_OVER;
    if (!announce)
        return;
    const char *ended = json_text(stage->news, NEWS_PREFIX NEWS_ENDED);
    json_object_set_new(
        stage->news, NEWS_PREFIX NEWS_ENDED,
        json_sprintf("%s %u%s", ended, turn->step->number, stage->halted ? " " NEWS_ALL : ""));
    note_failures(stage);
}

static void skip(StepRun *turn, bool announce)
{
    stage_say(turn->stage, turn->step, NOTE_PROGRESS, "skipped");
    end_turn(turn, announce);
}

static void count_failure(const StepRun *turn)
{
    Stage *stage = turn->stage;
    if (turn->step->failure == FAILURE_IGNORED)
        stage_say(stage, turn->step, NOTE_PROGRESS, "its failure is ignored");
    else
        json_array_append_new(stage->failed, json_string(turn->step->name));
    if (turn->step->failure == FAILURE_ENDS_ALL)
        stage_cut_short(stage, RESULT_FAILURE);
}

static bool never_started(const json_t *end)
{
    return g_strv_contains(WORDS("StartError", "ContainerCannotRun"), json_text(end, "reason"));
}

static void judge_end(StepRun *turn, const json_t *end)
{
    Stage *stage = turn->stage;
    bool has_gate = turn->step->gate == GATE_SHELL;
    int code = (int)json_int(end, "exitCode");
    if (has_gate && json_text_is(end, "message", GATE_SKIPPED) && code == 0) {
        skip(turn, false);
        return;
    }
    if (never_started(end) && !turn->wanted) {
        skip(turn, true);
        return;
    }
    if (kube_log_error(turn->log) && !never_started(end))
        stage_say(stage, turn->step, NOTE_WARNING, "its log may lack lines: %s",
                  kube_log_error(turn->log)->message);

    if (never_started(end))
        stage_say(stage, turn->step, NOTE_FAILURE, "cannot start: %s", json_text(end, "message"));
    else if (code == EXIT_CODE_ENOUGH)
        stage_say(stage, turn->step, NOTE_PROGRESS, "exit code %d skips the remaining steps", code);
    else if (code)
        stage_say(stage, turn->step, NOTE_FAILURE, "failed with exit code %d%s", code,
                  json_text_is(end, "reason", "OOMKilled") ? " (OOMKilled)" : "");
    stage->halted |= code == EXIT_CODE_ENOUGH;
    if (code && code != EXIT_CODE_ENOUGH)
        count_failure(turn);
    end_turn(turn, !has_gate || !json_text_is(end, "message", GATE_RAN));
}

static const json_t *status_of(const StepRun *turn)
{
    JSON_EACH (status, json_at(turn->stage->pod, "status.containerStatuses"))
        if (json_text_is(status, "name", turn->step->container))
            return status;
    return NULL;
}

static void await_start(StepRun *turn, const json_t *status)
{
    if (!turn->wanted && obstacles_meet(status)) {
        skip(turn, true);
    } else if (obstacles_stop_turn(turn, status)) {
        count_failure(turn);
        permit(turn, NULL);
        end_turn(turn, true);
    }
}

static bool is_awaited_by_any(const StepRun *turn)
{
    EACH (const PipelineStep, step, turn->stage->pipeline->steps)
        if (g_ptr_array_find(step->awaits, turn->step, NULL))
            return true;
    return false;
}

/* A step's log is read only in its turn, so that the lines of a pipeline come in order. */
static void follow(StepRun *turn)
{
    const Stage *stage = turn->stage;
    const json_t *status = status_of(turn), *end = json_at(status, "state.terminated");
    if (!end && !json_at(status, "state.running")) {
        await_start(turn, status);
        return;
    }
    if (!turn->log)
        turn->log =
            kube_log_follow(stage->runner->run->kube, json_text(stage->pod, "metadata.name"),
                            turn->step->container, on_line, turn);
    if (turn->step->detached && !never_started(end)) {
        /* No step awaits a service that starts with the pod. */
        end_turn(turn, is_awaited_by_any(turn) && (turn->step->gate != GATE_SHELL || end));
        return;
    }
    if (end)
        kube_log_finish(turn->log);
    if (end && (never_started(end) || kube_log_has_ended(turn->log)))
        judge_end(turn, end);
}

static void await_turn(StepRun *turn)
{
    const Stage *stage = turn->stage;
    EACH (const PipelineStep, other, turn->step->awaits)
        if (stage->turns[other->number - 1].state != TURN_OVER)
            return;
    bool failure = !json_is_blank(stage->failed);
    turn->state = TURN_COME;
    turn->wanted = !stage->halted && runs_after(turn->step->runs, failure);
    if (turn->step->gate == GATE_HELD && turn->wanted)
        permit(turn, failure ? "failure" : "success");
    else if (turn->step->gate == GATE_HELD)
        skip(turn, true);
}

static void on_sent(const KubeReply *reply, void *data)
{
    Stage *stage = data;
    stage->is_sending = false;
    stage->failed_sends = reply->error ? stage->failed_sends + 1 : 0;
    if (!reply->error || stage->phase != STAGE_RUNNING)
        return;
    json_object_clear(stage->sent);
    if (reply->status / 100 == 4 && reply->status != 409 && reply->status != 429) {
        stage_say(stage, NULL, NOTE_FAILURE, "cannot tell its pod to go on: %s",
                  reply->error->message);
        stage_cut_short(stage, RESULT_FAILURE);
    }
}

static bool has_listeners(const Stage *stage)
{
    EACH_TURN (turn, stage)
        if (turn->state != TURN_OVER && turn->step->gate != GATE_NONE)
            return true;
    return false;
}

static void send_news(Stage *stage)
{
    if (stage->is_sending || json_equal(stage->news, stage->sent) || !has_listeners(stage))
        return;
    Kube *kube = stage->runner->run->kube;
    g_autofree char *pod = g_uri_escape_string(json_text(stage->pod, "metadata.name"), NULL, FALSE);
    g_autofree char *path = kube_path(kube, KUBE_CORE, "pods/%s", pod);
    json_auto_t *patch = json_pack("{s{sO}}", "metadata", "annotations", stage->news);
    json_object_update(stage->sent, stage->news);
    stage->is_sending = true;
    kube_send(kube,
              &(KubeRequest){"PATCH", path, patch, kube_backoff(stage->failed_sends),
                             &stage->stop_requests},
              on_sent, stage);
}

bool turns_advance(Stage *stage)
{
    bool moved = true, all_over = true;
    while (moved) {
        moved = false;
        all_over = true;
        EACH_TURN (turn, stage) {
            TurnState before = turn->state;
            if (turn->state == TURN_AHEAD)
                await_turn(turn);
            else if (turn->state == TURN_COME)
                follow(turn);
            if (stage->phase != STAGE_RUNNING)
                return false;
            moved |= turn->state != before;
            all_over &= turn->state == TURN_OVER;
        }
    }
    send_news(stage);
    return all_over;
}
