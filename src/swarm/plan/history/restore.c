#include "swarm/plan/history/restore.h"

#include "base/each.h"
#include "swarm/plan/history/outcome.h"
#include "swarm/plan/skips.h"
#include "swarm/spec/canary_spec.h"
#include "swarm/spec/service.h"
#include "swarm/spec/stored_job.h"

#include <inttypes.h>

typedef struct {
    json_t *services, *networks; /* specs by name */
    json_t *sources;             /* by service, the number of the revision that has its spec */
} State;

static void state_clear(State *state)
{
    json_decref(state->services);
    json_decref(state->networks);
    json_decref(state->sources);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(State, state_clear)

static void take_wanted(State *state, const Revision *revision)
{
    state_clear(state);
    *state = (State){json_copy(json_at(revision->record, "wanted.services")) ?: json_object(),
                     json_copy(json_at(revision->record, "wanted.networks")) ?: json_object(),
                     json_object()};
    JSON_EACH_MEMBER (name, spec, state->services)
        json_object_set_new(state->sources, name, json_integer(revision->number));
}

/* How a network was asked for before a revision. Swarm may have chosen its subnet. */
static json_t *network_request(const History *history, int64_t number, const json_t *listed)
{
    const char *name = json_text(listed, "Name");
    EACH (Revision, earlier, history->revisions) {
        const json_t *record = earlier->number < number ? history_record(history, earlier) : NULL;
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

static void undo(const State *state, const History *history, const Revision *revision)
{
    JSON_EACH_MEMBER (name, found, json_at(revision->record, "found.services")) {
        json_object_del(state->services, name);
        json_object_set(state->services, name, json_at(found, "Spec"));
        json_object_set_new(state->sources, name, json_integer(revision->number));
    }
    JSON_EACH_MEMBER (name, found, json_at(revision->record, "found.networks")) {
        const json_t *listed = json_at(found, "Spec");
        json_object_del(state->networks, name);
        if (listed)
            json_object_set_new(state->networks, name,
                                network_request(history, revision->number, listed));
    }
}

/* An apply that was stopped only while it waited has written all that it wanted to. */
static bool was_written(const json_t *record, const State *after)
{
    JSON_EACH_MEMBER (name, found, json_at(record, "found.services")) {
        g_autoptr(GPtrArray) differences =
            spec_diff(KIND_SERVICE, json_object_get(after->services, name),
                      json_object_get(json_at(record, "wanted.services"), name));
        if (differences->len)
            return false;
    }
    return true;
}

/* Undoes the failed applies just before `revision`, and returns the oldest one undone. */
static const Revision *undo_failures(const History *history, const Revision *revision, State *state)
{
    for (;;) {
        int64_t number = revision->number - 1;
        Revision *earlier = verdict_last_in_effect(history, &number);
        if (!history_record(history, earlier))
            return revision;
        Verdict verdict = verdict_of(history, earlier);
        bool follows = earlier->number == number;
        if (verdict == VERDICT_GOOD ||
            (verdict == VERDICT_UNFINISHED && follows && was_written(earlier->record, state)))
            return revision;
        /* The failures between have expired, and with them what they found. */
        if (!follows)
            take_wanted(state, earlier);
        undo(state, history, earlier);
        revision = earlier;
    }
}

/* A service that runs once may also be a server, which must come back. Its tasks show which. */
static bool would_run_again(const Snapshot *snapshot, const json_t *skips, const json_t *spec)
{
    const char *name = json_text(spec, "Name");
    const json_t *live = snapshot_find(snapshot, KIND_SERVICE, name);
    if (service_is_job(spec) || json_object_get(skips, name))
        return true;
    if (job_is_stored(json_at(live, "Spec")))
        return service_runs_once(spec) && service_task_count(spec, snapshot->nodes);
    return service_runs_once(spec) && service_runs_once(json_at(live, "Spec")) &&
           !job_is_active(snapshot, live) &&
           (job_has_completed(snapshot, live) || job_has_completed_with(snapshot, live, spec));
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
        json_object_update(desired->unmanaged[kind], versions);
    }
    return desired;
}

typedef struct {
    const History *history;
    const Restore *restore;
    Desired *desired;
    json_t *checked; /* as keys, the titles of the configs and secrets */
    GString *faults; /* a line for each config or secret that is not what it was */
    bool *in_doubt;  /* one of those may hold the same after all */
} Restoring;

static void check_file(const Restoring *restoring, Revision *source, Kind kind, const char *name)
{
    const History *history = restoring->history;
    g_autofree char *title =
        g_strdup_printf("the %s %s of revision %" PRId64, kind_name(kind), name, source->number);
    if (json_object_get(restoring->checked, title))
        return;
    json_object_set(restoring->checked, title, json_true());

    const json_t *live = snapshot_find(history->snapshot, kind, name);
    Match match = live ? history_compare(history, source, kind, live) : DIFFERS;
    if (match == DIFFERS)
        g_string_append_printf(restoring->faults, "\n%s is gone%s", title,
                               live ? ", and that name now holds something else" : "");
    else if (match == UNKNOWN && restoring->restore->trusting)
        diagnose_as(history->problems, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_HISTORY), NOWHERE, NULL,
                    "%s is gone; the one that now has its name is used", title);
    else if (match == UNKNOWN)
        g_string_append_printf(restoring->faults,
                               "\n%s is gone, and berth cannot tell whether the one that now has "
                               "its name holds the same",
                               title);
    *restoring->in_doubt |= match == UNKNOWN && !restoring->restore->trusting;
}

static void restore_service(const Restoring *restoring, const json_t *recorded, Revision *source,
                            json_t *ignored)
{
    const json_t *live =
        snapshot_find(restoring->history->snapshot, KIND_SERVICE, json_text(recorded, "Name"));
    json_auto_t *spec = json_copy_containers(recorded);
    for (Kind kind = KIND_SECRET; kind <= KIND_CONFIG; kind++) {
        const Reference *reference = service_reference(kind);
        if (live && json_has_text(ignored, kind_plural(kind)))
            spec_copy_path(spec, json_at(live, "Spec"), reference->list);
        else
            JSON_EACH (use, json_at(spec, reference->list))
                check_file(restoring, source, kind, json_text(use, reference->name));
    }
    add_service(restoring->desired, spec)->ignored = json_incref(ignored);
}

static void leave_job(const Restoring *restoring, const char *name, const json_t *spec)
{
    const History *history = restoring->history;
    json_object_set(restoring->desired->unmanaged[KIND_SERVICE], name, json_true());
    g_autoptr(GPtrArray) differences = spec_diff(
        KIND_SERVICE, json_at(snapshot_find(history->snapshot, KIND_SERVICE, name), "Spec"), spec);
    if (differences->len)
        diagnose_as(history->problems, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_HISTORY), NOWHERE, name,
                    "this job is not restored, as that would run it again");
}

static Desired *desired_of_state(const History *history, const char *stack, const Restore *restore,
                                 const State *state, GError **error)
{
    g_autoptr(Desired) desired = desired_keeping_files(history->snapshot, stack);
    g_autoptr(GString) faults = g_string_new(NULL);
    json_auto_t *checked = json_object();
    bool in_doubt = false;
    const Restoring restoring = {history, restore, desired, checked, faults, &in_doubt};
    JSON_EACH_MEMBER (name, spec, state->networks)
        desired_add(desired, KIND_NETWORK, json_deep_copy(spec), NOWHERE);

    json_auto_t *skips = skips_in_force(history);
    JSON_EACH_MEMBER (name, skip, skips)
        if (!json_at(skip, "Found"))
            json_object_set(desired->unmanaged[KIND_SERVICE], name, json_true());
    const json_t *ignored =
        json_at(history_record(history, history->revisions->pdata[0]), "wanted.ignored");
    JSON_EACH_MEMBER (name, spec, state->services) {
        int64_t source = json_integer_value(json_object_get(state->sources, name));
        if (!job_starts_nothing(spec) && would_run_again(history->snapshot, skips, spec))
            leave_job(&restoring, name, spec);
        else
            restore_service(&restoring, spec, history_find(history, source),
                            json_object_get(ignored, name));
    }
    if (!faults->len)
        return g_steal_pointer(&desired);
    Remedy remedy = in_doubt ? REMEDY_TRUST_OR_REVISION : REMEDY_OLD_FILES_OR_REVISION;
    fail_as(error, ERROR_REFUSED, DIAGNOSIS(PROBLEM_HISTORY, remedy, faults->str),
            "the stack cannot be put back as it was:%s", faults->str);
    return NULL;
}

static Revision *find_revision(const History *history, const Restore *restore, GError **error)
{
    Revision *newest = each_item(history->revisions, 0);
    Revision *revision = restore->point == RESTORE_LAST_GOOD
                             ? verdict_last_in_effect(history, &(int64_t){INT64_MAX}) ?: newest
                             : history_find(history, restore->revision);
    if (!newest)
        fail(error, ERROR_NOT_FOUND, "the stack has no history: berth has never changed it");
    else if (!revision)
        fail_as(error, ERROR_NOT_FOUND, DIAGNOSIS(.remedy = REMEDY_SEE_HISTORY),
                "the stack has no revision %" PRId64, restore->revision);
    else if (!history_record(history, revision))
        fail_as(error, ERROR_INVALID, DIAGNOSIS(PROBLEM_HISTORY, REMEDY_CHOOSE_REVISION),
                "that revision cannot be read; choose another");
    else
        return revision;
    return NULL;
}

Desired *restore_from_history(const Snapshot *snapshot, const char *stack, const Restore *restore,
                              char **cause, Diagnostics *warnings, GError **error)
{
    g_autoptr(History) history = history_new(snapshot, stack, warnings);
    const Revision *revision = find_revision(history, restore, error);
    if (!revision)
        return NULL;

    g_auto(State) state = {0};
    take_wanted(&state, revision);
    if (restore->point != RESTORE_REVISION)
        undo(&state, history, revision);
    if (restore->point == RESTORE_LAST_GOOD)
        revision = undo_failures(history, revision, &state);
    if (restore->point == RESTORE_LAST_GOOD && json_is_blank(state.services)) {
        fail_as(error, ERROR_NOT_FOUND, DIAGNOSIS(.remedy = REMEDY_DESTROY_INSTEAD),
                "before revision %" PRId64 " the stack had no services", revision->number);
        return NULL;
    }

    *cause = g_strdup_printf("%s%" PRId64,
                             restore->point == RESTORE_REVISION ? CAUSE_REVISION : CAUSE_BEFORE,
                             revision->number);
    return desired_of_state(history, stack, restore, &state, error);
}

Desired *restore_as_is(const Snapshot *snapshot, const char *stack, bool with_jobs)
{
    Desired *desired = desired_keeping_files(snapshot, stack);
    g_autoptr(Diagnostics) said_by_the_plan = diagnostics_new();
    g_autoptr(History) history = history_new(snapshot, stack, said_by_the_plan);
    json_auto_t *skips = skips_in_force(history);
    json_auto_t *names = json_sorted_keys(snapshot->objects[KIND_SERVICE]);
    JSON_EACH (name, names) {
        const json_t *live = snapshot_find(snapshot, KIND_SERVICE, json_string_value(name));
        if (!object_in_stack(live, stack))
            continue;
        json_auto_t *spec = canary_removed(json_at(live, "Spec"));
        if (with_jobs || !would_run_again(snapshot, skips, spec))
            add_service(desired, spec);
        else
            json_object_set(desired->unmanaged[KIND_SERVICE], object_name(live), json_true());
    }
    return desired;
}
