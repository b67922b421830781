#include "swarm/plan/history/changes.h"

#include "base/each.h"
#include "swarm/spec/describe.h"
#include "swarm/spec/service.h"

#define MASK "(secret)"

static bool is_masked(const Desired *desired, const Field *field, const json_t *side)
{
    g_autofree char *text = field_describe(field, side, true);
    g_autofree char *shown =
        (field_holds_free_text(field) ? desired_redact : desired_conceal)(desired, text);
    return g_strcmp0(text, shown) != 0;
}

json_t *plan_masked_keys(const Plan *plan)
{
    const Desired *desired = plan->desired;
    json_t *masked = json_object();
    EACH (const Change, change, plan->changes)
        EACH (const Difference, difference, change->differences) {
            g_autofree char *entry = desired_conceal(desired, difference->entry);
            bool in_entry = g_strcmp0(entry, difference->entry) != 0;
            if (!in_entry && !is_masked(desired, difference->field, difference->before) &&
                !is_masked(desired, difference->field, difference->after))
                continue;
            g_autofree char *key = difference_key(difference);
            json_object_set_new(json_ensure_object(masked, change->name), key,
                                json_boolean(in_entry));
        }
    return masked;
}

/* Any revision counts: what one has written, the next one finds. */
static json_t *masked_keys(const History *history, const char *name)
{
    json_t *keys = json_object();
    EACH (Revision, revision, history->revisions) {
        const json_t *summary = history_summary(history, revision);
        JSON_EACH (key, json_object_get(json_at(summary, "concealed"), name))
            if (!json_object_get(keys, json_text(key, "")))
                json_object_set(keys, json_text(key, ""), json_false());
        JSON_EACH_MEMBER (key, in_entry, json_object_get(json_at(summary, "masked"), name))
            if (!json_is_true(json_object_get(keys, key)))
                json_object_set(keys, key, in_entry);
    }
    return keys;
}

/* A network as it was found has what Swarm chose, such as its subnet, which is no change. */
static const json_t *network_before(const History *history, const Revision *revision,
                                    const char *name)
{
    const json_t *earlier = history_record(history, history_find(history, revision->number - 1));
    return json_object_get(json_at(earlier, "wanted.networks"), name);
}

/* NULL where the record does not have both sides. `is_new` is set if there was nothing before. */
static GPtrArray *differences_of(const History *history, const Revision *revision,
                                 const json_t *change, bool *is_new)
{
    const json_t *record = revision->record, *before = NULL, *after = NULL;
    const char *name = json_text(change, "name");
    bool is_network = json_text_is(change, "kind", kind_name(KIND_NETWORK));
    if (json_text_is(change, "action", action_name(ACTION_SKIP))) {
        const json_t *skip = json_object_get(json_at(record, "wanted.skipped"), name);
        before = json_at(skip, "Found");
        after = json_at(skip, "Spec");
    } else if (is_network) {
        bool existed = json_is_object(json_object_get(json_at(record, "found.networks"), name));
        before = existed ? network_before(history, revision, name) : NULL;
        after =
            existed && !before ? NULL : json_object_get(json_at(record, "wanted.networks"), name);
    } else if (json_text_is(change, "kind", kind_name(KIND_SERVICE))) {
        before = json_at(json_object_get(json_at(record, "found.services"), name), "Spec");
        after = json_object_get(json_at(record, "wanted.services"), name);
    }
    *is_new = !before;
    return after ? spec_diff(is_network ? KIND_NETWORK : KIND_SERVICE, before, after) : NULL;
}

static char *describe(const Field *field, const json_t *side, bool masked, bool reveal)
{
    return side && masked ? g_strdup(MASK) : field_describe(field, side, reveal);
}

static void add_fields(ReportChange *reported, const History *history, const Revision *revision,
                       const json_t *change, bool reveal)
{
    bool is_new = false;
    g_autoptr(GPtrArray) differences = differences_of(history, revision, change, &is_new);
    json_auto_t *masked = masked_keys(history, reported->name);
    EACH (const Difference, difference, differences) {
        const Field *field = difference->field;
        g_autofree char *key = difference_key(difference);
        const json_t *mask = json_object_get(masked, key);
        /* A new object is printed by its new values alone. */
        bool printable = difference->after || reported->action != ACTION_CREATE;
        if (printable && difference_is_shown(difference, is_new))
            report_add_field(reported,
                             (ReportField){field->key, field_title(field),
                                           g_strdup(json_is_true(mask) ? MASK : difference->entry),
                                           describe(field, difference->before, mask, reveal),
                                           describe(field, difference->after, mask, reveal)});
    }
}

/* NULL for a kind or an action that this release does not know. */
static ReportChange *change_new(const json_t *change)
{
    for (Kind kind = 0; kind < KINDS; kind++)
        for (int action = 0; action < ACTIONS; action++)
            if (json_text_is(change, "kind", kind_name(kind)) &&
                json_text_is(change, "action", action_name((Action)action)))
                return report_change_new(kind_name(kind), json_text(change, "name"),
                                         (Action)action);
    return NULL;
}

Report *revision_report(const History *history, Revision *revision, bool reveal)
{
    const json_t *record = history_record(history, revision);
    if (!record)
        return NULL;
    Report *report = report_new_for_stack(json_text(record, "stack"));
    JSON_EACH (change, json_at(record, "changes")) {
        ReportChange *reported = change_new(change);
        if (!reported)
            continue;
        add_fields(reported, history, revision, change, reveal);
        g_ptr_array_add(report->changes, reported);
    }
    return report;
}

json_t *revision_images(const History *history, Revision *revision)
{
    const json_t *record = history_record(history, revision);
    json_t *images = json_object();
    JSON_EACH_MEMBER (name, found, json_at(record, "found.services")) {
        json_t *image =
            json_at(json_object_get(json_at(record, "wanted.services"), name), PATH_IMAGE);
        if (!json_is_string(image) || json_same(image, json_at(found, "Spec." PATH_IMAGE)))
            continue;
        json_auto_t *masked = masked_keys(history, name);
        json_object_set_new(images, name,
                            json_object_get(masked, "image") ? json_string(MASK)
                                                             : json_incref(image));
    }
    return images;
}
