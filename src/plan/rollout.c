#include "plan/rollout.h"

#include "base/words.h"
#include "spec/service.h"

#include <inttypes.h>

#define RECENT MINUTE

/* The tasks of one service that belong to its present spec, summed up. */
typedef struct {
    int64_t slots, running, completed;
    int64_t leaving;  /* tasks that are yet to be replaced, or to stop */
    json_t *starting; /* one task of each kind, or NULL */
    json_t *unplaced;
    json_t *dead; /* failed, and not to be restarted */
} Tally;

static const char *update_state(const json_t *service)
{
    return json_text(service, "UpdateStatus.State");
}

static bool has_state(const json_t *task, const char *state)
{
    return json_text_is(task, "Status.State", state);
}

static char *slot_of(const json_t *task, const json_t *spec)
{
    return service_is_global(spec) ? g_strdup(json_text(task, "NodeID"))
                                   : g_strdup_printf("%" PRId64, json_int(task, "Slot"));
}

static bool is_current(const Snapshot *snapshot, const json_t *service, const json_t *task)
{
    const json_t *spec = json_at(service, "Spec");
    if (service_is_job(spec))
        return json_int(task, "JobIteration.Index") ==
               json_int(service, "JobStatus.JobIteration.Index");
    return !task_is_outdated(task, spec, snapshot_node(snapshot, json_text(task, "NodeID")));
}

/* A wanted task speaks for its slot; among equals, the newest does. */
static bool outranks(const json_t *task, const json_t *other)
{
    if (!other || task_is_wanted(task) != task_is_wanted(other))
        return !other || task_is_wanted(task);
    return strcmp(json_text(task, "CreatedAt"), json_text(other, "CreatedAt")) > 0;
}

static void count_slot(Tally *tally, const json_t *spec, json_t *task)
{
    tally->slots++;
    if (task_is_wanted(task) && has_state(task, "running") && !service_is_job(spec))
        tally->running++;
    else if (task_is_wanted(task) && has_state(task, "pending") && *json_text(task, "Status.Err"))
        tally->unplaced = task;
    else if (task_is_wanted(task))
        tally->starting = task;
    else if (has_state(task, "complete") && service_runs_once(spec))
        tally->completed++;
    else if (task_has_failed(task) || has_state(task, "complete"))
        tally->dead = task;
}

static Tally take_tally(const Snapshot *snapshot, const json_t *service)
{
    const json_t *spec = json_at(service, "Spec");
    json_auto_t *slots = json_object();
    Tally tally = {0};
    JSON_EACH (task, snapshot_tasks(snapshot, service)) {
        bool current = is_current(snapshot, service, task);
        if (task_is_wanted(task) ? !current : snapshot_task_lingers(snapshot, task))
            tally.leaving++;
        g_autofree char *slot = slot_of(task, spec);
        if (current && outranks(task, json_object_get(slots, slot)))
            json_object_set(slots, slot, task);
    }
    JSON_EACH_MEMBER (slot, task, slots)
        count_slot(&tally, spec, task);
    return tally;
}

static int64_t tasks_wanted(const Snapshot *snapshot, const json_t *spec, const Tally *tally,
                            bool written)
{
    /* A global job is for the nodes that were there when it ran. */
    if (service_mode(spec) == MODE_GLOBAL_JOB && (tally->slots || !written))
        return tally->slots;
    return service_task_count(spec, snapshot->nodes);
}

const char *rollout_state_name(RolloutState state)
{
    static const char *const names[] = {
        [ROLLOUT_WAITING] = "waiting", [ROLLOUT_SETTLED] = "ready", [ROLLOUT_FAILED] = "failed"};
    return names[state];
}

bool rollout_is_paused(const Snapshot *snapshot, const json_t *service)
{
    if (!g_str_has_suffix(update_state(service), "paused"))
        return false;
    Tally tally = take_tally(snapshot, service);
    return !tally.completed || tally.leaving ||
           tally.completed + tally.running <
               service_task_count(json_at(service, "Spec"), snapshot->nodes);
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

/* Nanoseconds from a time of the task's to the snapshot's, both by the engine's clock. */
static int64_t age_of(const Snapshot *snapshot, const json_t *task, const char *path)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(json_text(task, path), NULL);
    return time ? CLAMP(snapshot->time - g_date_time_to_unix(time), 0, INT32_MAX) * SECOND
                : INT64_MAX;
}

/* Recent failures make the next one a crash loop, and a task proves itself by outliving them. */
static void recall_failures(Rollout *rollout, const Snapshot *before, const json_t *service)
{
    JSON_EACH (task, snapshot_tasks(before, service)) {
        int64_t since = task_has_failed(task) ? age_of(before, task, "UpdatedAt") : INT64_MAX;
        if (since > RECENT || !is_current(before, service, task))
            continue;
        g_autofree char *slot = slot_of(task, json_at(service, "Spec"));
        json_int_t count = json_integer_value(json_object_get(rollout->failures, slot));
        json_object_set_new(rollout->failures, slot,
                            json_integer(MIN(count + 1, CRASH_LOOP_FAILURES - 1)));
        int64_t lifetime = MIN(age_of(before, task, "CreatedAt") - since, RECENT);
        rollout->watch = MAX(rollout->watch, lifetime + SECOND);
    }
}

Rollout *rollout_new(const Snapshot *before, const char *name, bool written)
{
    const json_t *service = snapshot_find(before, KIND_SERVICE, name);
    Rollout *rollout = g_new(Rollout, 1);
    *rollout = (Rollout){
        .name = g_strdup(name),
        .summary = g_strdup(""),
        .watch = STABILITY_WATCH,
        .written = written,
        .expects_rollback = !written && g_str_has_prefix(update_state(service), "rollback"),
        .older = json_object(),
        .seen = json_object(),
        .failures = json_object(),
    };

    if (!written)
        recall_failures(rollout, before, service);
    JSON_EACH (task, snapshot_tasks(before, service)) {
        bool young = !json_is_blank(rollout->failures) && has_state(task, "running") &&
                     age_of(before, task, "UpdatedAt") <= rollout->watch;
        rollout->unproven |= young;
        json_object_set(rollout->older, object_id(task), json_true());
        if (!young && (!task_is_alive(task) || has_state(task, "running")))
            json_object_set(rollout->seen, object_id(task), json_boolean(!task_is_alive(task)));
    }
    return rollout;
}

void rollout_free(Rollout *rollout)
{
    if (!rollout)
        return;
    g_free(rollout->name);
    g_free(rollout->summary);
    json_decref(rollout->culprit);
    json_decref(rollout->older);
    json_decref(rollout->seen);
    json_decref(rollout->failures);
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

/* Counts each start and failure once: Swarm forgets old tasks. Returns the worst slot's count. */
static int64_t note_events(Rollout *rollout, const Snapshot *snapshot, const json_t *service,
                           int64_t now)
{
    const json_t *spec = json_at(service, "Spec");
    JSON_EACH (task, snapshot_tasks(snapshot, service)) {
        const json_t *seen = json_object_get(rollout->seen, object_id(task));
        bool ended = !task_is_alive(task);
        if (json_is_true(seen) || (!ended && (seen || !has_state(task, "running"))))
            continue;
        json_object_set(rollout->seen, object_id(task), json_boolean(ended));

        /* An old task that was told to stop may well exit with an error. */
        bool counts = !seen || is_current(snapshot, service, task);
        if (!ended && !service_is_job(spec)) {
            rollout->last_start = now;
        } else if (counts && (task_has_failed(task) ||
                              (has_state(task, "complete") && !service_runs_once(spec)))) {
            g_autofree char *slot = slot_of(task, spec);
            json_int_t count = json_integer_value(json_object_get(rollout->failures, slot));
            json_object_set_new(rollout->failures, slot, json_integer(count + 1));
            blame(rollout, task);
        }
    }
    int64_t worst = 0;
    JSON_EACH_MEMBER (slot, count, rollout->failures)
        worst = MAX(worst, json_integer_value(count));
    return worst;
}

/*
 * Swarm's message ends with the ID of the task that it blames, but only until a rollback is
 * complete. For one who has missed it, that is the first new task to have ended by itself.
 */
static json_t *find_cause(const Rollout *rollout, const Snapshot *snapshot, const json_t *service)
{
    json_t *first = NULL;
    JSON_EACH (task, snapshot_tasks(snapshot, service)) {
        if (g_str_has_suffix(json_text(service, "UpdateStatus.Message"), object_id(task)))
            return task;
        if ((task_has_failed(task) || has_state(task, "complete")) &&
            !json_object_get(rollout->older, object_id(task)) &&
            (!first || strcmp(json_text(task, "UpdatedAt"), json_text(first, "UpdatedAt")) < 0))
            first = task;
    }
    return first;
}

/* Returns whether Swarm's own verdict on the update settles the matter for now. */
static bool judge_update(Rollout *rollout, const Snapshot *snapshot, const json_t *service,
                         int64_t now)
{
    const char *state = update_state(service);
    bool unexpected = g_str_has_prefix(state, "rollback") && !rollout->expects_rollback;
    bool paused = rollout_is_paused(snapshot, service);
    if (!unexpected && !paused)
        return false;

    json_t *cause = find_cause(rollout, snapshot, service);
    if (cause)
        blame(rollout, cause);
    /* The tasks were listed a moment before the service. The next look has this one's error. */
    if (now && cause && task_is_alive(cause))
        conclude(rollout, ROLLOUT_WAITING, "a task of the update has ended");
    else if (paused)
        conclude(rollout, ROLLOUT_FAILED, "Swarm paused %s after a task ended",
                 g_str_equal(state, "paused") ? "the update" : "a rollback");
    else if (rollout->moving)
        conclude(rollout, ROLLOUT_WAITING, "the update failed, and Swarm is rolling it back");
    else
        conclude(rollout, ROLLOUT_FAILED, "the update failed, and Swarm rolled it back");
    return true;
}

/* Whether the service has been stuck for `patience`. A single look cannot wait. */
static bool stuck_for(Rollout *rollout, int64_t stuck_since, int64_t now, int64_t patience)
{
    rollout->stuck_since = stuck_since ?: now;
    return !now || now - rollout->stuck_since >= patience;
}

/*
 * A task that is rejected is replaced at once, and so is found wanting again before the restart
 * delay is over. Its slot then stays empty for the rest of that delay.
 */
static int64_t pause_after(const json_t *task)
{
    const json_t *policy = json_at(task, "Spec.RestartPolicy");
    if (!has_state(task, "rejected") || json_text_is(policy, "Condition", "none") ||
        json_int(policy, "MaxAttempts"))
        return 0;
    return json_at(policy, "Delay") ? CLAMP(json_int(policy, "Delay"), 1, RECENT)
                                    : DEFAULT_RESTART_DELAY;
}

static void judge_tasks(Rollout *rollout, const Snapshot *snapshot, const json_t *spec,
                        const Tally *tally, int64_t now)
{
    int64_t stuck_since = rollout->stuck_since;
    rollout->stuck_since = 0;
    bool short_of_tasks = rollout->ready < rollout->wanted;
    bool surplus = service_mode(spec) == MODE_REPLICATED && tally->running > rollout->wanted;
    /* A task that is stopping may be about to free the place that another waits for. */
    bool unplaced = tally->unplaced && !snapshot_has_stopping_tasks(snapshot);

    if (unplaced && stuck_for(rollout, stuck_since, now, PLACEMENT_PATIENCE)) {
        blame(rollout, tally->unplaced);
        conclude(rollout, ROLLOUT_FAILED, "a task cannot be placed");
    } else if (!unplaced && short_of_tasks && tally->dead && !tally->starting &&
               stuck_for(rollout, stuck_since, now, RESTART_PATIENCE + pause_after(tally->dead))) {
        blame(rollout, tally->dead);
        conclude(rollout, ROLLOUT_FAILED, "a task %s",
                 pause_after(tally->dead) ? "was rejected" : "failed, and is not restarted");
    } else {
        bool busy = short_of_tasks || surplus || rollout->moving || tally->leaving ||
                    tally->starting || tally->unplaced;
        bool once =
            service_is_job(spec) || rollout->must_complete || (tally->completed && !tally->running);
        if (tally->unplaced)
            blame(rollout, tally->unplaced);
        conclude(rollout, busy ? ROLLOUT_WAITING : ROLLOUT_SETTLED,
                 "%s%" PRId64 " of %" PRId64 " task%s %s",
                 rollout->moving ? "it is updating: " : "", rollout->ready, rollout->wanted,
                 plural(rollout->wanted), once ? "completed" : "running");
    }
}

void rollout_observe(Rollout *rollout, const Snapshot *snapshot, int64_t now)
{
    if (rollout->state == ROLLOUT_FAILED)
        return;
    const json_t *service = snapshot_find(snapshot, KIND_SERVICE, rollout->name);
    if (!service) {
        conclude(rollout, ROLLOUT_FAILED, "someone else has removed it");
        return;
    }
    const json_t *spec = json_at(service, "Spec");
    Tally tally = take_tally(snapshot, service);
    rollout->ready = tally.completed + (rollout->must_complete ? 0 : tally.running);
    rollout->wanted = tasks_wanted(snapshot, spec, &tally, rollout->written);
    rollout->moving = g_strv_contains(WORDS("updating", "rollback_started"), update_state(service));

    int64_t failures = note_events(rollout, snapshot, service, now);
    if (judge_update(rollout, snapshot, service, now))
        return;
    if (failures >= CRASH_LOOP_FAILURES)
        conclude(rollout, ROLLOUT_FAILED,
                 "it is in a crash loop: a task has ended %" PRId64 " times", failures);
    else
        judge_tasks(rollout, snapshot, spec, &tally, now);
}
