/* Reading and writing the record. */
#include "sync/internal.h"

#include "swarm/spec/sync_record.h"
#include "swarm/stack/stored_value.h"

typedef struct {
    Sync *sync;
    void (*edit)(json_t *record, void *data);
    void *data;
} RecordEdit;

/* These go along with other changes. Two syncs would otherwise take turns to write their own. */
static void sign(const Sync *sync, json_t *record)
{
    const SyncOptions *options = sync->options;
    const Owner owner = target_owner(sync->target);
    json_put(record, "format", json_integer(SYNC_RECORD_FORMAT));
    json_put(record, "project", json_string(owner.project));
    json_put(record, "environment", json_string(owner.environment));
    if (options->once && sync_record_is_running(record, sync_now(sync)))
        return; /* or this would keep a sync that has died alive */
    json_put(record, "by", json_string(sync->author));
    json_put(record, "repository", json_string(sync->repository));
    json_put(record, "branch", json_string(options->branch));
    json_put(record, "interval_seconds",
             options->once ? NULL : json_integer(options->interval / SECOND));
    json_put(record, "written", json_integer(sync_now(sync)));
    if (options->once)
        json_object_del(record, "running");
}

static void edit_and_sign(json_t *record, void *data)
{
    const RecordEdit *update = data;
    json_auto_t *before = json_deep_copy(record);
    update->edit(record, update->data);
    if (!json_same(before, record))
        sign(update->sync, record);
}

bool memory_update(Sync *sync, void (*edit)(json_t *record, void *data), void *data, GError **error)
{
    RecordEdit update = {sync, edit, data};
    json_auto_t *before = json_incref(sync->record) ?: json_object();
    json_auto_t *after = json_deep_copy(before);
    edit_and_sign(after, &update);
    if (json_same(before, after))
        return true;

    if (!sync->options->report_only) {
        const Owner owner = target_owner(sync->target);
        g_autofree char *name = sync_record_name(&owner);
        const StoredEdit stored = {name, LABEL_SYNC, SYNC_RECORD_FORMAT, edit_and_sign, &update};
        json_replace(&before, NULL);
        json_replace(&after, NULL);
        if (!stored_value_update(sync->connection.engine, &stored, &before, &after, error))
            return false;
    }
    sync_share(sync, &sync->record, json_incref(after));
    tell_of_stacks(sync, before, after);
    return true;
}

typedef struct {
    const Pass *pass;
    const char *stack;
    const json_t *verdict;
} Note;

static void put_note(json_t *record, void *data)
{
    const Note *note = data;
    const Pass *pass = note->pass;
    entry_update(record, note->stack, note->verdict, pass->commit, sync_now(pass->sync));
    json_put(record, "commit_tried", json_string(pass->commit));
    if (!pass->sync->options->once)
        json_put(record, "running", json_true());
}

void memory_note(Pass *pass, const char *stack, const json_t *verdict)
{
    g_autoptr(GError) error = NULL;
    if (!memory_update(pass->sync, put_note, &(Note){pass, stack, verdict}, &error))
        pass_fail(pass, error);
}

static void put_stopped(json_t *record, void *data)
{
    const Sync *sync = data;
    if (!json_text_is(record, "branch", sync->options->branch ?: ""))
        return; /* another has taken over */
    json_object_del(record, "running");
    if (json_int(sync->view, "last_success") > json_int(record, "last_success"))
        json_object_set(record, "last_success", json_at(sync->view, "last_success"));
}

void memory_note_stop(Sync *sync)
{
    target_disconnect(&sync->connection); /* it may be cancelled */
    if (sync->has_claimed &&
        target_connect(&sync->connection, sync->options, sync->target, NULL, NULL))
        (void)memory_update(sync, put_stopped, sync, NULL);
    target_disconnect(&sync->connection);
    sync->has_claimed = false;
}

void memory_read(Sync *sync, const Snapshot *cluster)
{
    if (cluster->time)
        sync->clock_offset = cluster->time - g_get_real_time() / G_USEC_PER_SEC;
    const Owner owner = target_owner(sync->target);
    if (!sync->options->report_only)
        sync_share(sync, &sync->record, sync_record_of(cluster, &owner));
}

bool memory_check(const Sync *sync, GError **error)
{
    const json_t *record = sync->record;
    if (json_int(record, "format") > SYNC_RECORD_FORMAT)
        return fail_as(error, ERROR_REFUSED, DIAGNOSIS(PROBLEM_UNSUPPORTED),
                       "this project was last synced by a newer berth; upgrade this one");

    /* Two syncs of different branches would undo each other's work, so the last to start wins. */
    const char *branch = json_text(record, "branch");
    return !sync->has_claimed || !sync_record_is_running(record, sync_now(sync)) ||
           g_str_equal(branch, sync->options->branch ?: "") ||
           fail_as(error, ERROR_REFUSED, DIAGNOSIS(PROBLEM_LOCKED),
                   "%s has started to sync this project from %s; this sync waits until that stops",
                   json_text(record, "by"), *branch ? branch : "the default branch");
}
