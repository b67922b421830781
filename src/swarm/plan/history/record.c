/* What goes into a new record. */
#include "swarm/plan/history/record.h"

#include "base/each.h"
#include "swarm/plan/disclosure.h"
#include "swarm/plan/history/changes.h"
#include "swarm/plan/history/known_images.h"
#include "swarm/plan/history/outcome.h"
#include "swarm/plan/jobs.h"
#include "swarm/spec/canary_spec.h"
#include "swarm/spec/service.h"
#include "swarm/spec/stored_job.h"

static void note_change(json_t *record, const Snapshot *snapshot, const Change *change)
{
    json_array_append_new(json_at(record, "changes"),
                          json_pack("{ssssss}", "kind", kind_name(change->kind), "name",
                                    change->name, "action", action_name(change->action)));
    /* A rollback creates again what was found, and must not do so with a run. */
    if (change->action == ACTION_SKIP || service_is_run(change->live))
        return;
    if (change->kind == KIND_SERVICE && job_has_completed(snapshot, change->live))
        json_array_append_new(json_ensure_array(record, "completed"), json_string(change->name));
    json_t *found = json_at(json_at(record, "found"), kind_plural(change->kind));
    json_object_set_new(found, change->name,
                        change->live
                            ? json_pack("{sO*so}", "Version", json_at(change->live, "Version"),
                                        "Spec", canary_removed(json_at(change->live, "Spec")))
                            : json_null());
}

static void note_files(json_t *record, const Plan *plan, Kind kind)
{
    json_auto_t *uses = json_object();
    JSON_EACH_MEMBER (name, spec, json_at(record, "wanted.services"))
        service_note_uses(spec, kind, uses);
    JSON_EACH_MEMBER (name, service, json_at(record, "found.services"))
        service_note_uses(json_at(service, "Spec"), kind, uses);
    JSON_EACH_MEMBER (name, skip, plan->skipped)
        service_note_uses(json_at(skip, "Spec"), kind, uses);
    json_object_set_new(record, kind_plural(kind), json_sorted_keys(uses));
    json_object_set_new(json_ensure_object(record, "identities"), kind_plural(kind),
                        identities_in_plan(plan, kind, uses));
}

/* Facts that must be kept after the records that they come from have expired. */
static void note_past(json_t *record, const Plan *plan, const History *history)
{
    json_put(record, "cancels_from",
             json_integer(verdict_cancels_from(history, plan->options.cause)));
    json_put(record, "late_failures", verdict_late_failures(history));
    json_put(record, "images",
             known_images_for_record(plan->snapshot, plan->desired->stack, history,
                                     json_at(record, "wanted.services")));
    json_put(record, "skipped", json_sorted_keys(plan->skipped));
    json_put(record, "wanted.skipped", json_incref(plan->skipped));
}

static void put_text(json_t *record, const char *key, const char *text)
{
    g_autofree char *valid = text && *text ? g_utf8_make_valid(text, -1) : NULL;
    json_put(record, key, json_string(valid));
}

/* What only `history` reads. */
static void note_origin(json_t *record, const Plan *plan)
{
    const CommitSource *source = &plan->options.commit;
    const GitCommit *commit = source->find ? source->find(source->data) : &(GitCommit){0};
    put_text(record, "message", plan->options.message);
    put_text(record, "commit", commit->id);
    json_put(record, "dirty", commit->dirty ? json_true() : NULL);
    json_put(record, "masked", plan_masked_keys(plan));
}

json_t *record_new(const Plan *plan, const History *history, const json_t *outcome)
{
    const Desired *desired = plan->desired;
    json_t *record = json_pack("{sisssssss[]s{s{}s{}}s{s{}s{}s{}}}", "format", RECORD_FORMAT,
                               "stack", desired->stack, "author", plan->options.author ?: "",
                               "cause", plan->options.cause ?: "apply", "changes", "found",
                               "services", "networks", "wanted", "services", "networks", "ignored");
    json_put(record, "run", json_string(plan->options.run));
    JSON_EACH_MEMBER (name, spec, outcome)
        if (g_str_equal(spec_label(spec, LABEL_STACK), desired->stack))
            json_object_set_new(json_at(record, "wanted.services"), name, canary_removed(spec));
    EACH (const Wanted, network, desired->objects[KIND_NETWORK])
        if (!network->external)
            json_object_set(json_at(record, "wanted.networks"), wanted_name(network),
                            network->spec);
    EACH (const Wanted, service, desired->objects[KIND_SERVICE])
        if (!json_is_blank(service->ignored))
            json_object_set(json_at(record, "wanted.ignored"), wanted_name(service),
                            service->ignored);
    JSON_EACH_MEMBER (name, spec, json_at(record, "wanted.services")) {
        json_auto_t *keys = desired_concealed_keys(desired, spec);
        if (!json_is_blank(keys))
            json_object_set(json_ensure_object(record, "concealed"), name, keys);
        if (!desired_find(desired, KIND_SERVICE, name))
            json_array_append_new(json_ensure_array(record, "left_alone"), json_string(name));
    }
    EACH (const Change, change, plan->changes)
        note_change(record, plan->snapshot, change);
    for (Kind kind = KIND_SECRET; kind <= KIND_CONFIG; kind++)
        note_files(record, plan, kind);
    note_past(record, plan, history);
    note_origin(record, plan);
    g_autoptr(Disclosure) disclosure = disclosure_new(plan);
    disclosure_record(disclosure, record);
    return record;
}
