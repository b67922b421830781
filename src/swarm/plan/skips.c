#include "swarm/plan/skips.h"

#include "base/text.h"
#include "swarm/plan/history/record.h"
#include "swarm/plan/planner.h"
#include "swarm/spec/stored_job.h"

#define PATH_ITERATION "JobStatus.JobIteration.Index"

static json_t *skip_new(const json_t *live, const json_t *spec)
{
    return json_pack("{sssIsO*sO}", "ID", object_id(live), "Iteration",
                     (json_int_t)json_int(live, PATH_ITERATION), "Found", json_at(live, "Spec"),
                     "Spec", spec);
}

static bool holds(const json_t *skip, const json_t *live)
{
    return json_is_object(json_at(skip, "Spec")) && json_text_is(skip, "ID", object_id(live)) &&
           json_int(skip, "Iteration") == json_int(live, PATH_ITERATION) &&
           (!live || record_spec_is(json_at(skip, "Found"), json_at(live, "Spec")));
}

json_t *skips_in_force(const History *history)
{
    json_t *skips = json_object();
    EACH (Revision, revision, history->revisions) {
        /* A record has no skips if an older berth wrote it, or if it is damaged. */
        const json_t *names = json_at(history_summary(history, revision), "skipped");
        if (!names)
            continue;
        const json_t *record = json_is_blank(names) ? NULL : history_record(history, revision);
        JSON_EACH_MEMBER (name, skip, json_at(record, "wanted.skipped"))
            if (holds(skip, snapshot_find(history->snapshot, KIND_SERVICE, name)))
                json_object_set(skips, name, skip);
        break;
    }
    return skips;
}

json_t *skips_images(const Snapshot *snapshot, const char *stack)
{
    g_autoptr(Diagnostics) said_by_the_plan = diagnostics_new();
    g_autoptr(History) history = history_new(snapshot, stack, said_by_the_plan);
    json_auto_t *services = skips_in_force(history);
    json_object_update_missing(services, snapshot->objects[KIND_SERVICE]);
    json_t *images = json_object();
    JSON_EACH_MEMBER (name, service, services)
        json_object_set(images, name, json_at(service, "Spec." PATH_IMAGE));
    return images;
}

static const Wanted *find_by_key(const Desired *desired, const char *key)
{
    g_autofree char *name = g_strconcat(desired->stack, "_", key, NULL);
    return desired_find(desired, KIND_SERVICE, name) ?: desired_find(desired, KIND_SERVICE, key);
}

static void refuse_unknown(Planner *planner, const char *key)
{
    Guess guess = {.written = key};
    EACH (const Wanted, other, planner->desired->objects[KIND_SERVICE])
        guess_consider(&guess, service_key(wanted_name(other), planner->desired->stack));
    g_autofree char *hint = guess_hint(&guess);
    diagnose_as(planner->plan->problems, SEVERITY_ERROR,
                DIAGNOSIS(PROBLEM_INVALID_INPUT, REMEDY_SKIP_KNOWN_JOB), NOWHERE, NULL,
                "the plan has no active service \"%s\"%s", key, hint);
}

void plan_find_skips(Planner *planner)
{
    const Desired *desired = planner->desired;
    const PlanOptions *options = &planner->plan->options;
    for (char *const *key = options->skip_jobs; key && *key; key++) {
        const Wanted *wanted = find_by_key(desired, *key);
        if (!wanted)
            refuse_unknown(planner, *key);
        else if (!service_runs_once(wanted->spec))
            planner_problem(planner, SEVERITY_ERROR,
                            DIAGNOSIS(PROBLEM_INVALID_INPUT, REMEDY_SKIP_ONLY_JOBS), wanted, "",
                            "only a job can be skipped, or a service whose restart condition is "
                            "none or on-failure");
    }
    json_auto_t *skips = skips_in_force(planner->history);
    JSON_EACH_MEMBER (name, skip, skips)
        if (!options->prune || desired_find(desired, KIND_SERVICE, name) ||
            json_object_get(desired->unmanaged[KIND_SERVICE], name))
            json_object_set(planner->plan->skipped, name, skip);
}

static const json_t *skipped_spec(const Planner *planner, const Wanted *wanted)
{
    const json_t *skip = json_object_get(planner->plan->skipped, wanted_name(wanted));
    return wanted->exact ? NULL : json_at(skip, "Spec");
}

json_t *plan_as_if_run(const Planner *planner, const Wanted *wanted, const json_t *live)
{
    const json_t *spec = skipped_spec(planner, wanted);
    if (!spec)
        return json_incref((json_t *)live);
    json_t *service = json_copy((json_t *)live) ?: json_object();
    json_object_set(service, "Spec", (json_t *)spec);
    return service;
}

bool plan_ends_skip(const Planner *planner, const Wanted *wanted)
{
    return skipped_spec(planner, wanted) != NULL;
}

static bool means_the_same(const json_t *spec, const json_t *target)
{
    g_autoptr(GPtrArray) differences = spec ? spec_diff(KIND_SERVICE, spec, target) : NULL;
    return spec && !differences->len;
}

static bool is_asked_to_skip(const Planner *planner, const Wanted *wanted)
{
    for (char *const *key = planner->plan->options.skip_jobs; key && *key; key++)
        if (find_by_key(planner->desired, *key) == wanted)
            return service_runs_once(wanted->spec);
    return false;
}

static void add_skip(Planner *planner, const Wanted *wanted, const json_t *live,
                     const json_t *target)
{
    Change *change = planner_add(planner, KIND_SERVICE, ACTION_SKIP, wanted, live, NULL);
    /* To the passes that follow, the service is one that is left alone. */
    g_hash_table_remove(planner->changes[KIND_SERVICE], change->name);
    json_object_set_new(planner->plan->skipped, change->name, skip_new(live, target));

    change->differences = spec_diff(KIND_SERVICE, json_at(live, "Spec"), target);
    json_auto_t *concealed = desired_concealed_keys(planner->desired, target);
    history_conceal(planner->history, change->name, concealed, change->differences);
    change_note(change, "recorded as done; does not run");
    if (job_is_active(planner->snapshot, live))
        planner_problem(planner, SEVERITY_WARNING,
                        DIAGNOSIS(PROBLEM_SIDE_EFFECT, REMEDY_SKIP_JOB_AFTERWARDS), wanted, "",
                        "its tasks go on with the spec that they have; to end them, remove it with "
                        "docker service rm");
}

bool plan_skip(Planner *planner, const Wanted *wanted, const json_t *live, const json_t *target)
{
    const json_t *skipped = skipped_spec(planner, wanted);
    bool asked = is_asked_to_skip(planner, wanted);
    if (!skipped && !asked)
        return false;
    const char *network = plan_replaced_network(planner, live);
    if (network && asked)
        planner_problem(planner, SEVERITY_ERROR,
                        DIAGNOSIS(PROBLEM_IN_USE, REMEDY_SKIP_JOB_AFTERWARDS), wanted, "",
                        "it is on the network %s, which is replaced; remove it with docker service "
                        "rm",
                        network);
    if (network)
        return false;

    bool done = skipped ? means_the_same(skipped, target)
                        : means_the_same(json_at(live, "Spec"), target) &&
                              job_has_completed(planner->snapshot, live);
    if (asked && !done)
        add_skip(planner, wanted, live, target);
    return asked || done;
}

static bool runs_the_same(const json_t *spec, const json_t *target)
{
    g_autoptr(GPtrArray) differences = spec_diff(KIND_SERVICE, spec, target);
    return spec && differences_effect(differences) < EFFECT_TASK;
}

/* Swarm drops a job's tasks when it runs again, so usually only the records know. */
static bool has_completed_before(const Planner *planner, const Change *change)
{
    const History *history = planner->history;
    EACH (Revision, revision, history->revisions) {
        bool found =
            json_has_text(json_at(history_summary(history, revision), "completed"), change->name);
        bool wanted = service_is_job(change->spec) &&
                      g_str_equal(object_label(revision->head, LABEL_OUTCOME), OUTCOME_APPLIED);
        const json_t *record = found || wanted ? history_record(history, revision) : NULL;
        const json_t *before = json_object_get(json_at(record, "found.services"), change->name);
        const json_t *after = json_object_get(json_at(record, "wanted.services"), change->name);
        if ((found && runs_the_same(json_at(before, "Spec"), change->spec)) ||
            (wanted && before && runs_the_same(after, change->spec)))
            return true;
    }
    return job_has_completed_with(planner->snapshot, change->live, change->spec);
}

void plan_check_rerun(Planner *planner, const Change *change)
{
    const Wanted *wanted = change->wanted;
    if (wanted->exact || !service_runs_once(change->spec) || job_starts_nothing(change->spec))
        return;
    bool runs = service_is_job(change->spec) || change->action != ACTION_UPDATE ||
                differences_effect(change->differences) >= EFFECT_ENDPOINT ||
                plan_ends_skip(planner, wanted);
    if (runs && has_completed_before(planner, change))
        planner_problem(planner, SEVERITY_WARNING,
                        DIAGNOSIS(PROBLEM_SIDE_EFFECT, REMEDY_SKIP_JOB,
                                  service_key(change->name, planner->desired->stack)),
                        wanted, "", "it runs again with a spec that has completed before");
}
