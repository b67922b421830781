/* One pass: see whether anything has changed, reconcile if so, and note how the stacks are. */
#include "sync/internal.h"

#include "swarm/spec/hold.h"
#include "swarm/spec/sync_record.h"
#include "swarm/stack/lock.h"
#include "swarm/stack/status.h"

/* Each is due to a push, another writer, or a stack that has failed and is then left out. */
enum { RESTARTS_AT_MOST = 10 };

#define WAITING_TOLERATED (45 * SECOND)

bool pass_fail(Pass *pass, const GError *error)
{
    diagnose_failure(pass->problems, NOWHERE, error);
    pass->failed = true;
    return false;
}

void pass_fail_with(Pass *pass, const Diagnostics *problems, const char *stack)
{
    EACH (const Diagnostic, problem, problems->items)
        if (problem->severity == SEVERITY_ERROR && g_strcmp0(problem->stack, stack) == 0) {
            diagnostics_add(pass->problems, problem);
            pass->failed = true;
        }
}

static Snapshot *read_cluster(Sync *sync, GError **error)
{
    json_auto_t *names = json_sorted_keys(json_at(sync->record, "stacks"));
    Engine *engine = target_connect(&sync->connection, sync->options, sync->target,
                                    sync->options->cancel, error);
    Snapshot *cluster = engine ? stacks_read(engine, &(StackChoice){names}, 0, error) : NULL;
    if (cluster)
        memory_read(sync, cluster);
    else
        target_disconnect(&sync->connection);
    return cluster;
}

static void add_version(json_t *versions, const json_t *object)
{
    json_object_set_new(versions, object_id(object), json_integer(object_version(object)));
}

/* Of all that a plan goes by. A hold counts only while it is in force. */
static char *digest_of(const Snapshot *cluster)
{
    json_auto_t *versions = json_object();
    for (Kind kind = 0; kind < KINDS; kind++)
        JSON_EACH_MEMBER (name, object, cluster->objects[kind]) {
            json_auto_t *hold = hold_in(object, cluster->time);
            if (hold || !*object_label(object, LABEL_HOLD))
                add_version(versions, object);
        }
    JSON_EACH (node, cluster->nodes)
        add_version(versions, node);
    JSON_EACH_MEMBER (service, tasks, cluster->tasks)
        JSON_EACH (task, tasks)
            add_version(versions, task);
    g_autofree char *text = json_format(versions, JSON_COMPACT | JSON_SORT_KEYS);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

/* Returns the cluster if the pass has found that it needs no plan. */
static Snapshot *follow_repository(Pass *pass, bool woken)
{
    Sync *sync = pass->sync;
    g_autoptr(GError) error = NULL;
    g_autofree char *quiet = g_steal_pointer(&sync->quiet);
    g_autofree char *head =
        checkout_lock(sync->checkout, &error) ? checkout_ask(sync->checkout, &error) : NULL;
    bool is_known = head && g_strcmp0(head, sync->files.head) == 0;
    g_autoptr(Snapshot) cluster = is_known && sync->record ? read_cluster(sync, NULL) : NULL;
    if (!head || (cluster && !memory_check(sync, &error))) {
        pass_fail(pass, error);
        return NULL;
    }

    int64_t now = clock_now();
    pass->checks_tags =
        woken || !is_known || now - sync->tags_checked >= sync->options->tag_interval;
    g_autofree char *digest = cluster ? digest_of(cluster) : NULL;
    if (!pass->checks_tags && digest && g_strcmp0(digest, quiet) == 0) {
        sync->quiet = g_steal_pointer(&digest);
        return g_steal_pointer(&cluster);
    }
    g_clear_pointer(&cluster, snapshot_free);

    for (unsigned restarts = 0; reconcile(pass); restarts++) {
        pass->checks_tags = true;
        if (restarts == RESTARTS_AT_MOST) {
            pass->must_repeat = true;
            break;
        }
    }
    JSON_EACH_MEMBER (stack, verdict, pass->verdicts)
        pass->must_repeat |= state_of(verdict) >= STATE_REFUSED;
    if (pass->checks_tags && !pass->failed)
        sync->tags_checked = now;
    if (!pass->failed && !pass->must_repeat)
        sync->quiet = g_steal_pointer(&digest);
    return NULL;
}

/* Problems as the record has them, or NULL. */
static json_t *troubles_of(const json_t *status)
{
    enum { NAMED = 5 };
    json_auto_t *troubles = json_array();
    JSON_EACH (service, json_at(status, "services")) {
        const char *summary = json_text(service, "summary");
        if (!json_text_is(service, "state", "ready") && json_array_size(troubles) < NAMED)
            json_array_append_new(troubles,
                                  json_pack("{ssso}", "code", problem_code_name(PROBLEM_NOT_READY),
                                            "message",
                                            json_sprintf("%s: %.*s", json_text(service, "name"),
                                                         (int)strcspn(summary, "\n"), summary)));
    }
    return json_is_blank(troubles) ? NULL : json_incref(troubles);
}

typedef struct {
    const Pass *pass;
    const Snapshot *cluster;
    json_t *problems;
    json_t *health; /* by stack, its troubles or null; without those that are being applied */
} Outcome;

/* Tasks that are starting, as after a restart of their node, are no news unless that lasts. */
static json_t *health_of(Sync *sync, const Snapshot *cluster, const json_t *listed)
{
    json_auto_t *names = json_sorted_keys(listed ?: json_at(sync->record, "stacks"));
    json_auto_t *status = swarm_status(cluster, &(StackChoice){names});
    json_auto_t *waited = g_steal_pointer(&sync->waiting_since);
    sync->waiting_since = json_object();
    json_t *health = json_object();
    JSON_EACH (stack, json_at(status, "stacks")) {
        const char *name = json_text(stack, "stack");
        bool waits = json_text_is(stack, "state", "waiting") && !sync->options->once;
        int64_t since = json_integer_value(json_object_get(waited, name)) ?: clock_now();
        if (waits)
            json_object_set_new(sync->waiting_since, name, json_integer(since));
        if (!lock_is_live(cluster, name) && !(waits && clock_now() - since < WAITING_TOLERATED))
            json_object_set_new(health, name, troubles_of(stack) ?: json_null());
    }
    return health;
}

static void put_verdicts(json_t *record, const Outcome *outcome)
{
    const Pass *pass = outcome->pass;
    json_auto_t *held = verdict_new(STATE_HELD);
    JSON_EACH_MEMBER (stack, verdict, pass->verdicts) {
        json_auto_t *hold = hold_of(outcome->cluster, stack);
        bool is_excused = hold && state_of(verdict) == STATE_INVALID;
        entry_update(record, stack, is_excused ? held : verdict, pass->commit,
                     sync_now(pass->sync));
    }
    /* One that is no longer listed has an entry only while it is yet to be pruned. */
    json_auto_t *names = json_sorted_keys(json_at(record, "stacks"));
    JSON_EACH (name, names) {
        const char *stack = json_string_value(name);
        const json_t *verdict = json_object_get(pass->verdicts, stack);
        if (!json_object_get(pass->listed, stack) &&
            (!verdict || state_of(verdict) == STATE_SYNCED))
            json_object_del(json_at(record, "stacks"), stack);
    }
}

static bool all_match(const json_t *record, bool excuses_held)
{
    JSON_EACH_MEMBER (stack, entry, json_at(record, "stacks")) {
        bool is_excused =
            state_of(entry) == STATE_HELD && (excuses_held || !json_at(entry, "plan"));
        if (state_of(entry) != STATE_SYNCED && !is_excused)
            return false;
    }
    return true;
}

static void put_outcome(json_t *record, void *data)
{
    const Outcome *outcome = data;
    const Pass *pass = outcome->pass;
    const Sync *sync = pass->sync;
    json_auto_t *before = json_deep_copy(record);
    if (pass->listed && !pass->failed)
        put_verdicts(record, outcome);
    if (pass->commit)
        json_put(record, "commit_tried", json_string(pass->commit));
    if (pass->commit && !pass->failed && all_match(record, false))
        json_put(record, "commit_applied", json_string(pass->commit));
    JSON_EACH_MEMBER (stack, troubles, outcome->health) {
        json_t *entry = entry_of(record, stack);
        if (entry && json_is_null(troubles) != !json_at(entry, "unhealthy"))
            json_put(entry, "unhealthy", json_is_null(troubles) ? NULL : json_incref(troubles));
    }

    /* The rest waits for a reason to write, so an outage of the repository writes nothing. */
    int64_t now = sync_now(sync);
    bool runs = !sync->options->once;
    bool claims = runs && (!sync->has_claimed || !json_flag(record, "running"));
    bool has_healed = json_is_blank(outcome->problems) && json_at(record, "problems");
    const char *heartbeat = runs ? "written" : "last_success";
    if (json_same(before, record) && !claims && !has_healed &&
        (now - json_int(record, heartbeat) < SYNC_HEARTBEAT_SECONDS || (!runs && pass->failed)))
        return;
    json_put(record, "problems",
             json_is_blank(outcome->problems) ? NULL : json_incref(outcome->problems));
    if (!pass->failed)
        json_put(record, "last_success", json_integer(now));
    if (runs) {
        json_put(record, "running", json_true());
        json_put(record, "written", json_integer(now));
        json_put(record, "branch", json_string(sync->options->branch));
    }
}

/* The stacks' health is news even while the repository is down. Takes over `known`. */
static void note_outcome(Pass *pass, Snapshot *known)
{
    Sync *sync = pass->sync;
    g_autoptr(GError) error = NULL;
    g_autoptr(Snapshot) cluster = known ?: read_cluster(sync, &error);
    if (cluster && memory_check(sync, &error)) {
        json_auto_t *problems = summarize_problems(sync, pass->problems, NULL);
        json_auto_t *health = health_of(sync, cluster, pass->listed);
        if (memory_update(sync, put_outcome, &(Outcome){pass, cluster, problems, health}, &error))
            sync->has_claimed = !sync->options->once && !sync->options->report_only;
    }
    if (error && !pass->failed)
        pass_fail(pass, error);
}

static void publish(const Pass *pass, int64_t duration)
{
    Sync *sync = pass->sync;
    const json_t *view = sync->view;
    int64_t last_success = pass->failed ? json_int(view, "last_success") : sync_now(sync);
    sync_share(sync, &sync->view,
               json_pack("{sOso*s{sbsbsIsIsf}}", "problems", sync->problems, "last_success",
                         last_success ? json_integer(last_success) : NULL, "live", "running", true,
                         "report_only", sync->options->report_only, "passes",
                         (json_int_t)json_int(view, "live.passes") + 1, "failed_passes",
                         (json_int_t)json_int(view, "live.failed_passes") + pass->failed,
                         "last_pass_seconds", (double)duration / (double)SECOND));
}

bool pass_run(Sync *sync, bool woken)
{
    int64_t start = clock_now();
    g_autoptr(Diagnostics) problems = diagnostics_new();
    json_auto_t *verdicts = json_object();
    Pass pass = {sync, .problems = problems, .verdicts = verdicts};
    Snapshot *cluster = follow_repository(&pass, woken);
    checkout_unlock(sync->checkout);
    note_outcome(&pass, cluster);
    json_decref(pass.listed);
    if (pass.failed)
        g_clear_pointer(&sync->quiet, g_free);
    if (cancel_requested(sync->options->cancel))
        return false;

    json_auto_t *before = g_steal_pointer(&sync->problems);
    sync->problems = summarize_problems(sync, problems, NULL);
    tell_of_problems(sync, before, sync->problems);
    if (!problems_are_alike(before, sync->problems))
        target_save(sync);
    publish(&pass, clock_now() - start);
    return !problems->errors && all_match(sync->record, true);
}
