#include "plan/restore.h"

#include "base/each.h"
#include "base/words.h"
#include "spec/service.h"

#include <inttypes.h>

#define CAUSE_UNDO "rollback to before revision "

enum { NEWEST = -1 };

/* A state has "services" and "networks", each with specs by name. */

static json_t *state_wanted_by(const json_t *record)
{
    return json_pack("{soso}", "services",
                     json_copy(json_at(record, "wanted.services")) ?: json_object(), "networks",
                     json_copy(json_at(record, "wanted.networks")) ?: json_object());
}

/* How a network was asked for before the revision at `index`. Swarm may have chosen its subnet. */
static json_t *network_request(const History *history, guint index, const json_t *listed)
{
    const char *name = json_text(listed, "Name");
    while (++index < history->revisions->len) {
        const json_t *record = history_record(history, history->revisions->pdata[index]);
        json_t *asked = json_object_get(json_at(record, "wanted.networks"), name);
        if (asked)
            return json_incref(asked);
    }
    json_t *spec = json_pack("{ss}", "Name", name);
    for (const Field *field = fields_of(KIND_NETWORK); field->path; field++)
        spec_copy_path(spec, listed, field->path);
    json_object_del(json_at(spec, "Options"), NETWORK_OPTION_VXLAN_IDS);
    return spec;
}

static void undo(json_t *state, const History *history, guint index)
{
    const json_t *record = history_record(history, history->revisions->pdata[index]);
    for (const char *const *section = WORDS("services", "networks"); *section; section++)
        JSON_EACH_MEMBER (name, found, json_at(json_at(record, "found"), *section)) {
            json_t *spec = json_at(found, "Spec");
            if (!spec)
                json_object_del(json_at(state, *section), name);
            else
                json_object_set_new(json_at(state, *section), name,
                                    g_str_equal(*section, "networks")
                                        ? network_request(history, index, spec)
                                        : json_incref(spec));
        }
}

/* An apply that was cut off only while it waited has written all that it wanted to. */
static bool was_completed(const Revision *revision, const json_t *record, const json_t *state_after)
{
    const char *outcome = object_label(revision->head, LABEL_OUTCOME);
    if (*outcome)
        return g_str_equal(outcome, OUTCOME_APPLIED);
    JSON_EACH_MEMBER (name, found, json_at(record, "found.services")) {
        g_autoptr(GPtrArray) differences =
            spec_diff(KIND_SERVICE, json_object_get(json_at(state_after, "services"), name),
                      json_object_get(json_at(record, "wanted.services"), name));
        if (differences->len)
            return false;
    }
    return true;
}

/* Undoes the failed applies just before the one at `index`, and returns the oldest one undone. */
static const Revision *undo_failures(const History *history, guint index, json_t *state)
{
    for (;; index++) {
        Revision *earlier = each_item(history->revisions, index + 1);
        const json_t *record = history_record(history, earlier);
        if (!record || was_completed(earlier, record, state))
            return history->revisions->pdata[index];
        undo(state, history, index + 1);
    }
}

static bool has_failed(const History *history, guint index)
{
    const Revision *revision = each_item(history->revisions, index);
    return revision && g_str_equal(object_label(revision->head, LABEL_OUTCOME), OUTCOME_FAILED);
}

/* The newest revision but for failed applies and their rollbacks, which cancel out. */
static int64_t last_that_counts(const History *history)
{
    guint index = 0;
    for (Revision *revision; (revision = each_item(history->revisions, index));) {
        const char *cause = json_text(history_summary(history, revision), "cause");
        if (!g_str_has_prefix(cause, CAUSE_UNDO) || has_failed(history, index) ||
            !has_failed(history, index + 1))
            return revision->number;
        while (has_failed(history, ++index))
            continue;
    }
    return NEWEST;
}

static bool has_run_to_completion(const Snapshot *snapshot, const json_t *live)
{
    bool completed = false;
    JSON_EACH (task, snapshot_tasks(snapshot, live)) {
        if (task_is_wanted(task))
            return false;
        completed |= json_text_is(task, "Status.State", "complete");
    }
    return completed && service_runs_once(json_at(live, "Spec"));
}

static bool would_run_again(const Snapshot *snapshot, const json_t *spec)
{
    const json_t *live = snapshot_find(snapshot, KIND_SERVICE, json_text(spec, "Name"));
    return service_is_job(spec) ||
           (service_runs_once(spec) && has_run_to_completion(snapshot, live));
}

/* Adds a spec that has run before, and requires what it refers to. */
static Wanted *add_service(Desired *desired, const json_t *spec)
{
    for (Kind kind = 0; kind < KIND_SERVICE; kind++) {
        json_auto_t *uses = json_object();
        service_note_uses(spec, kind, uses);
        JSON_EACH_MEMBER (name, user, uses)
            if (!desired_find(desired, kind, name))
                desired_add(desired, kind, json_pack("{ss}", "Name", name), NOWHERE)->external =
                    true;
    }
    Wanted *wanted = desired_add(desired, KIND_SERVICE, json_deep_copy(spec), NOWHERE);
    wanted->exact = true;
    return wanted;
}

/* Records do not list the configs and secrets that no service uses, so none may be pruned. */
static Desired *desired_keeping_files(const Snapshot *snapshot, const char *stack)
{
    Desired *desired = desired_new(stack, NULL);
    for (Kind kind = KIND_SECRET; kind <= KIND_CONFIG; kind++) {
        json_auto_t *versions = snapshot_versions(snapshot, kind, stack);
        json_object_update(desired->dormant[kind], versions);
    }
    return desired;
}

static Desired *desired_of_state(const Snapshot *snapshot, const char *stack, const json_t *state,
                                 const json_t *ignored, Diagnostics *warnings)
{
    Desired *desired = desired_keeping_files(snapshot, stack);
    JSON_EACH_MEMBER (name, spec, json_at(state, "networks"))
        desired_add(desired, KIND_NETWORK, json_deep_copy(spec), NOWHERE);
    JSON_EACH_MEMBER (name, spec, json_at(state, "services")) {
        if (!would_run_again(snapshot, spec)) {
            add_service(desired, spec)->ignored = json_incref(json_object_get(ignored, name));
            continue;
        }
        json_object_set(desired->dormant[KIND_SERVICE], name, json_true());
        g_autoptr(GPtrArray) differences = spec_diff(
            KIND_SERVICE, json_at(snapshot_find(snapshot, KIND_SERVICE, name), "Spec"), spec);
        if (differences->len)
            diagnose(warnings, SEVERITY_WARNING, NOWHERE, name,
                     "this job is not restored, as that would run it again");
    }
    return desired;
}

static bool find_revision(const History *history, int64_t number, guint *index, GError **error)
{
    const GPtrArray *revisions = history->revisions;
    if (!revisions->len)
        return fail(error, ERROR_NOT_FOUND, "the stack has no history: berth has never changed it");
    guint i = 0;
    while (number != NEWEST && i < revisions->len &&
           ((Revision *)revisions->pdata[i])->number != number)
        i++;
    if (i == revisions->len)
        return fail(error, ERROR_NOT_FOUND,
                    "the stack has no revision %" PRId64 "; see berth history", number);
    if (!history_record(history, revisions->pdata[i]))
        return fail(error, ERROR_INVALID, "that revision cannot be read; choose another with --to");
    *index = i;
    return true;
}

Desired *restore_from_history(const Snapshot *snapshot, const char *stack, RestorePoint point,
                              int64_t number, char **cause, Diagnostics *warnings, GError **error)
{
    g_autoptr(History) history = history_new(snapshot, stack, warnings);
    guint index = 0;
    if (!find_revision(history, point == RESTORE_LAST_GOOD ? last_that_counts(history) : number,
                       &index, error))
        return NULL;

    const Revision *revision = history->revisions->pdata[index];
    json_auto_t *state = state_wanted_by(revision->record);
    if (point != RESTORE_REVISION)
        undo(state, history, index);
    if (point == RESTORE_LAST_GOOD)
        revision = undo_failures(history, index, state);
    if (point == RESTORE_LAST_GOOD && json_is_blank(json_at(state, "services"))) {
        fail(error, ERROR_NOT_FOUND,
             "before revision %" PRId64
             " the stack had no services; to remove it, use berth destroy",
             revision->number);
        return NULL;
    }

    *cause = g_strdup_printf("%s%" PRId64,
                             point == RESTORE_REVISION ? "rollback to revision " : CAUSE_UNDO,
                             revision->number);
    const json_t *newest = history_record(history, history->revisions->pdata[0]);
    return desired_of_state(snapshot, stack, state, json_at(newest, "wanted.ignored"), warnings);
}

Desired *restore_as_is(const Snapshot *snapshot, const char *stack, bool with_jobs)
{
    Desired *desired = desired_keeping_files(snapshot, stack);
    json_auto_t *names = json_sorted_keys(snapshot->objects[KIND_SERVICE]);
    JSON_EACH (name, names) {
        const json_t *live = snapshot_find(snapshot, KIND_SERVICE, json_string_value(name));
        if (!object_in_stack(live, stack))
            continue;
        if (with_jobs || !would_run_again(snapshot, json_at(live, "Spec")))
            add_service(desired, json_at(live, "Spec"));
        else
            json_object_set(desired->dormant[KIND_SERVICE], object_name(live), json_true());
    }
    return desired;
}
