#include "swarm/plan/rollout/rollout.h"

#include "base/text.h"
#include "swarm/plan/rollout/node_rejections.h"
#include "swarm/spec/canary_spec.h"
#include "swarm/spec/service.h"
#include "swarm/spec/stored_job.h"

#include <inttypes.h>

/* One look at one service. */
typedef struct {
    Census *census;
    const Snapshot *snapshot;
    const json_t *service, *spec;
    CensusCounts counts;
    Failures failures;
    int64_t now;
} Look;

static const char *update_state(const json_t *service)
{
    return json_text(service, "UpdateStatus.State");
}

static bool has_state(const json_t *task, const char *state)
{
    return json_text_is(task, "Status.State", state);
}

const char *rollout_state_name(RolloutState state)
{
    static const char *const names[] = {
        [ROLLOUT_WAITING] = "waiting", [ROLLOUT_SETTLED] = "ready", [ROLLOUT_FAILED] = "failed"};
    return names[state];
}

static bool is_paused(const json_t *service, const CensusCounts *counts)
{
    return g_str_has_suffix(update_state(service), "paused") &&
           (!counts->completed || counts->leaving ||
            counts->completed + counts->running < counts->wanted);
}

bool rollout_is_paused(const Snapshot *snapshot, const json_t *service)
{
    if (!g_str_has_suffix(update_state(service), "paused"))
        return false;
    g_autoptr(Census) census = census_new(snapshot);
    g_auto(CensusCounts) counts = census_count(census, service);
    return is_paused(service, &counts);
}

char *task_describe_trouble(const Snapshot *snapshot, const json_t *task)
{
    const char *error = json_text(task, "Status.Err");
    const char *node =
        json_text(snapshot_node(snapshot, json_text(task, "NodeID")), "Description.Hostname");
    if (!*error)
        error = has_state(task, "complete") ? "it exited with status 0"
                                            : json_text(task, "Status.State");
    return g_strconcat(error, *node ? ", on " : "", node, NULL);
}

Rollout *rollout_new(const Snapshot *before, const char *name, bool written)
{
    const json_t *service = snapshot_find(before, KIND_SERVICE, name);
    Rollout *rollout = g_new(Rollout, 1);
    *rollout = (Rollout){
        .name = g_strdup(name),
        .summary = g_strdup(""),
        .written = written,
        .expects_rollback = !written && g_str_has_prefix(update_state(service), "rollback"),
        .older = json_object(),
        .started = json_object(),
        .crashed = json_object(),
    };
    JSON_EACH (task, snapshot_tasks(before, service)) {
        json_object_set(rollout->older, object_id(task), json_boolean(!task_is_alive(task)));
        if (has_state(task, "running"))
            json_object_set(rollout->started, object_id(task), json_true());
    }
    return rollout;
}

void rollout_free(Rollout *rollout)
{
    if (!rollout)
        return;
    g_free(rollout->name);
    g_free(rollout->summary);
    g_free(rollout->since);
    json_decref(rollout->culprit);
    json_decref(rollout->older);
    json_decref(rollout->started);
    json_decref(rollout->crashed);
    g_free(rollout);
}

G_GNUC_PRINTF(3, 4)
static void conclude(Rollout *rollout, RolloutState state, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *summary = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_free(rollout->summary);
    rollout->summary = summary;
    rollout->state = state;
}

static void blame(Rollout *rollout, json_t *task)
{
    json_incref(task);
    json_decref(rollout->culprit);
    rollout->culprit = task;
}

/* What a write has fixed, such as credentials, need not show in the spec of those that failed. */
static bool is_new_crash(const Rollout *rollout, const Look *look, const json_t *task)
{
    if (!task_has_crashed(task, look->spec) ||
        json_is_true(json_object_get(rollout->older, object_id(task))))
        return false;
    g_autoptr(GDateTime) since = g_date_time_new_from_iso8601(rollout->since ?: "", NULL);
    g_autoptr(GDateTime) made = g_date_time_new_from_iso8601(json_text(task, "CreatedAt"), NULL);
    return !since || !made || g_date_time_compare(made, since) >= 0;
}

/* Notes each start, and each crash with the spec in force. Returns the worst slot's crashes. */
static int64_t note_events(Rollout *rollout, const Look *look)
{
    int64_t worst = 0;
    JSON_EACH (history, look->counts.histories)
        JSON_EACH (task, history) {
            if (has_state(task, "running") && !service_is_job(look->spec) &&
                !json_object_get(rollout->started, object_id(task))) {
                json_object_set(rollout->started, object_id(task), json_true());
                rollout->last_start = look->now;
            }
            if (!is_new_crash(rollout, look, task))
                continue;
            g_autofree char *number = g_strdup_printf("%" PRId64, json_int(task, "Slot"));
            json_t *crashed = json_ensure_object(rollout->crashed, service_is_global(look->spec)
                                                                       ? json_text(task, "NodeID")
                                                                       : number);
            if (!json_object_get(crashed, object_id(task)))
                blame(rollout, task);
            json_object_set(crashed, object_id(task), json_true());
        }
    JSON_EACH_MEMBER (slot, crashed, rollout->crashed)
        worst = MAX(worst, (int64_t)json_object_size(crashed));
    return worst;
}

/*
 * Swarm's message ends with the ID of the task that it blames, but only until a rollback is
 * complete. After that, take the first task of the update that ended by itself.
 */
static json_t *find_cause(const Rollout *rollout, const Look *look)
{
    json_t *first = NULL;
    JSON_EACH (task, snapshot_tasks(look->snapshot, look->service)) {
        if (g_str_has_suffix(json_text(look->service, "UpdateStatus.Message"), object_id(task)))
            return task;
        if ((task_has_failed(task) || has_state(task, "complete")) &&
            !json_object_get(rollout->older, object_id(task)) &&
            census_is_outdated(look->census, look->service, task) &&
            (!first || strcmp(json_text(task, "UpdatedAt"), json_text(first, "UpdatedAt")) < 0))
            first = task;
    }
    return first;
}

static char *describe_leaving(const Look *look, bool updating)
{
    int64_t count = look->counts.leaving;
    if (!count && look->counts.held)
        return g_strdup_printf("%" PRId64 " not updated on a paused node", look->counts.held);
    return count ? g_strdup_printf("%" PRId64 " %s", count,
                                   updating ? "old still running" : "stopping")
                 : NULL;
}

/* Returns whether Swarm's own update status decides the state for now. */
static bool judge_update(Rollout *rollout, const Look *look)
{
    const char *state = update_state(look->service);
    bool unexpected = g_str_has_prefix(state, "rollback") && !rollout->expects_rollback;
    bool paused = is_paused(look->service, &look->counts);
    if (!unexpected && !paused)
        return false;

    json_t *cause = find_cause(rollout, look);
    if (cause)
        blame(rollout, cause);
    g_autofree char *old = look->now ? NULL : describe_leaving(look, true);
    rollout->paused = paused;
    /* The tasks were listed a moment before the service. The next look has this one's error. */
    if (look->now && cause && task_is_alive(cause))
        conclude(rollout, ROLLOUT_WAITING, "a task of the update has ended");
    else if (paused)
        conclude(rollout, ROLLOUT_FAILED, "Swarm paused %s after a task ended%s%s",
                 g_str_equal(state, "paused") ? "the update" : "a rollback", old ? ", with " : "",
                 old ?: "");
    else if (rollout->moving)
        conclude(rollout, ROLLOUT_WAITING, "the update failed, and Swarm is rolling it back");
    else
        conclude(rollout, ROLLOUT_FAILED, "the update failed, and Swarm rolled it back");
    return true;
}

/*
 * A wait gives a loop that it finds one more try, as its cause may have gone; after a write, as
 * many as a new service gets.
 */
static bool judge_crashes(Rollout *rollout, const Look *look, int64_t seen)
{
    const Failures *failures = &look->failures;
    bool loops = failures->count >= CRASH_LOOP_FAILURES;
    bool final =
        !look->now || (seen && !rollout->written) || failures->stay_up_left > STAY_UP_TIMEOUT;
    /* A job with a limit on its attempts has failed only when Swarm stops trying. */
    const json_t *policy = json_at(look->spec, "TaskTemplate.RestartPolicy");
    bool retries = service_runs_once(look->spec) && json_int(policy, "MaxAttempts") &&
                   !json_int(policy, "Window");
    if (retries || (seen < CRASH_LOOP_FAILURES && !(loops && final)))
        return false;
    if (loops)
        blame(rollout, failures->last);
    g_autofree char *story = failures->count >= seen
                                 ? failures_describe(failures)
                                 : g_strdup_printf("a task has ended %" PRId64 " times", seen);
    conclude(rollout, ROLLOUT_FAILED, "it is in a crash loop: %s", story);
    return true;
}

/*
 * A task that is rejected is replaced at once, and so fails again before the restart
 * delay is over. Its slot then stays empty for the rest of that delay.
 */
static int64_t pause_after(const json_t *task)
{
    const json_t *policy = json_at(task, "Spec.RestartPolicy");
    if (!has_state(task, "rejected") || json_text_is(policy, "Condition", "none") ||
        json_int(policy, "MaxAttempts"))
        return 0;
    return json_at(policy, "Delay") ? CLAMP(json_int(policy, "Delay"), 1, MINUTE)
                                    : DEFAULT_RESTART_DELAY;
}

/* Swarm looks for a global job's nodes when it is written, and not when one comes later. */
static bool has_no_node(const Look *look)
{
    const CensusCounts *counts = &look->counts;
    return service_is_global(look->spec) && !counts->wanted && !counts->held;
}

/* Returns whether the service has been stuck for long enough. A single look cannot wait. */
static bool judge_standstill(Rollout *rollout, const Look *look)
{
    const CensusCounts *counts = &look->counts;
    bool unplaced = counts->unplaced && !census_expects_room(look->census, look->service);
    bool dead = counts->dead && !counts->starting && !counts->leaving;
    bool stuck = unplaced || dead || has_no_node(look);
    rollout->stuck_since = stuck ? rollout->stuck_since ?: look->now : 0;
    int64_t timeout =
        dead && !unplaced ? RESTART_TIMEOUT + pause_after(counts->dead) : PLACEMENT_TIMEOUT;
    if (!stuck || (look->now && look->now - rollout->stuck_since < timeout))
        return false;

    blame(rollout, unplaced ? counts->unplaced : counts->dead);
    if (unplaced) {
        conclude(rollout, ROLLOUT_FAILED, "a task cannot be placed");
    } else if (dead) {
        conclude(rollout, ROLLOUT_FAILED, "a task %s",
                 pause_after(counts->dead) ? "was rejected"
                 : task_has_crashed(counts->dead, look->spec)
                     ? "failed, and is not restarted"
                     : "was stopped, and is not restarted");
    } else if (counts->nodes) {
        conclude(rollout, ROLLOUT_FAILED,
                 "it has not run, as it had no node when it was written; restart it to run it now");
    } else {
        json_auto_t *rejections = census_node_rejections(look->census, look->service);
        g_autofree char *reasons = node_rejections_list(rejections, "; ");
        conclude(rollout, ROLLOUT_FAILED, "it has no node to run on (%s)", reasons);
    }
    return true;
}

/* The engine's clock may be off, so a task that a wait has seen stay up counts as well. */
static bool is_unproven(const Rollout *rollout, const Look *look)
{
    int64_t watched = look->now - MAX(rollout->last_start, rollout->first_look);
    return look->failures.count && !(look->now && watched >= look->failures.stay_up);
}

/* A wait prints a line when the summary changes, so its summary has no ages. */
static char *describe_failures(const Look *look)
{
    int64_t count = look->failures.count;
    return look->now ? g_strdup_printf("%" PRId64 " task%s ended", count, plural(count))
                     : failures_describe(&look->failures);
}

static void judge_progress(Rollout *rollout, const Look *look)
{
    const CensusCounts *counts = &look->counts;
    bool updating = rollout->moving || counts->outdated, unproven = is_unproven(rollout, look);
    bool busy = rollout->ready < rollout->wanted || updating || unproven || counts->leaving ||
                counts->starting || counts->unplaced || has_no_node(look);
    if (!busy && !rollout->wanted && job_is_stored(look->spec)) {
        conclude(rollout, ROLLOUT_SETTLED, "stored; a deploy does not run it");
        return;
    }
    bool once = service_is_job(look->spec) || rollout->must_complete ||
                (counts->completed && !counts->running);
    if (counts->unplaced || unproven)
        blame(rollout, counts->unplaced ?: look->failures.last);
    g_autofree char *story = unproven ? describe_failures(look) : describe_leaving(look, updating);
    conclude(rollout, busy ? ROLLOUT_WAITING : ROLLOUT_SETTLED,
             "%s%" PRId64 " of %" PRId64 " task%s %s%s%s", updating ? "it is updating: " : "",
             rollout->ready, rollout->wanted, plural(rollout->wanted),
             updating ? "updated"
             : once   ? "completed"
                      : "running",
             story ? ", and " : "", story ?: "");
}

/* Returns whether it is a canary that has gone as far as it should. Swarm still says "updating". */
static bool judge_canary(Rollout *rollout, const Look *look)
{
    const CensusCounts *counts = &look->counts;
    int64_t kept = canary_kept(look->spec);
    if (!kept || counts->outdated > kept || counts->leaving > counts->outdated ||
        rollout->ready + counts->outdated < rollout->wanted || counts->starting ||
        counts->unplaced || is_unproven(rollout, look))
        return false;
    conclude(rollout, ROLLOUT_SETTLED, "a canary waits at %" PRId64 " of %" PRId64 " tasks",
             rollout->ready, rollout->wanted);
    rollout->ready += counts->leaving;
    return true;
}

void rollout_observe(Rollout *rollout, Census *census, int64_t now)
{
    if (rollout->state == ROLLOUT_FAILED)
        return;
    const Snapshot *snapshot = census_snapshot(census);
    const json_t *service = snapshot_find(snapshot, KIND_SERVICE, rollout->name);
    if (!service) {
        conclude(rollout, ROLLOUT_FAILED, "someone else has removed it");
        return;
    }
    const json_t *spec = json_at(service, "Spec");
    g_auto(CensusCounts) counts = census_count(census, service);
    const Look look = {census, snapshot, service,
                       spec,   counts,   failures_find(snapshot, spec, counts.histories),
                       now};
    if (!rollout->first_look && rollout->written && !json_is_blank(rollout->older))
        rollout->since = g_strdup(json_text(service, "UpdatedAt"));
    rollout->first_look = rollout->first_look ?: now;
    rollout->ready = counts.completed + (rollout->must_complete ? 0 : counts.running);
    /* A global job is given all of its tasks at once, a moment after it is written. */
    rollout->wanted = counts.wanted ?: counts.nodes;
    rollout->moving = g_strv_contains(WORDS("updating", "rollback_started"), update_state(service));

    int64_t crashes = note_events(rollout, &look);
    if (!judge_update(rollout, &look) && !judge_crashes(rollout, &look, crashes) &&
        !judge_standstill(rollout, &look) && !judge_canary(rollout, &look))
        judge_progress(rollout, &look);
}
