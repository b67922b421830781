#include "swarm/plan/history/history.h"

#include "base/each.h"
#include "swarm/plan/history/record.h"

#include <inttypes.h>

static void revision_free(void *data)
{
    Revision *revision = data;
    json_decref(revision->parts);
    json_decref(revision->record);
    g_free(revision);
}

static int newest_first(const void *a, const void *b)
{
    int64_t left = (*(Revision *const *)a)->number, right = (*(Revision *const *)b)->number;
    return (left < right) - (left > right);
}

History *history_new(const Snapshot *snapshot, const char *stack, Diagnostics *problems)
{
    json_auto_t *by_number = json_object();
    JSON_EACH_MEMBER (name, config, snapshot->objects[KIND_CONFIG]) {
        const char *number = object_label(config, LABEL_REVISION);
        if (*number && object_in_stack(config, stack))
            json_object_set(json_ensure_object(by_number, number), object_label(config, LABEL_PART),
                            config);
    }

    History *history = g_new(History, 1);
    *history = (History){g_ptr_array_new_with_free_func(revision_free), snapshot, problems};
    JSON_EACH_MEMBER (number, parts, by_number) {
        Revision *revision = g_new0(Revision, 1);
        revision->number = CLAMP(g_ascii_strtoll(number, NULL, 10), 0, INT32_MAX);
        revision->parts = json_incref(parts);
        JSON_EACH_MEMBER (label, config, parts)
            if (!revision->head || g_str_has_prefix(label, "1/"))
                revision->head = config;
        g_ptr_array_add(history->revisions, revision);
    }
    g_ptr_array_sort(history->revisions, newest_first);
    return history;
}

void history_free(History *history)
{
    if (!history)
        return;
    g_ptr_array_unref(history->revisions);
    g_free(history);
}

static const json_t *read_record(const History *history, Revision *revision, bool with_specs)
{
    if (!revision || revision->progress >= (with_specs ? ALL_READ : SUMMARY_READ))
        return revision ? revision->record : NULL;
    json_auto_t *record = record_unpack(revision->parts, with_specs);
    bool readable = json_int(record, "format") == RECORD_FORMAT;
    json_decref(revision->record);
    revision->record = readable ? json_incref(record) : NULL;
    revision->progress = with_specs || !readable ? ALL_READ : SUMMARY_READ;
    if (!readable)
        diagnose_as(history->problems, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_HISTORY), NOWHERE, NULL,
                    "the record of revision %" PRId64 " is %s; old configs and secrets stay "
                    "until it expires",
                    revision->number,
                    json_int(record, "format") > RECORD_FORMAT ? "from a newer berth" : "damaged");
    return revision->record;
}

const json_t *history_record(const History *history, Revision *revision)
{
    return read_record(history, revision, true);
}

const json_t *history_summary(const History *history, Revision *revision)
{
    return read_record(history, revision, false);
}

int64_t history_next_number(const History *history)
{
    const Revision *last = each_item(history->revisions, 0);
    return last ? last->number + 1 : 1;
}

Revision *history_find(const History *history, int64_t number)
{
    EACH (Revision, revision, history->revisions)
        if (revision->number == number)
            return revision;
    return NULL;
}

static const json_t *identity_in(const json_t *summary, Kind kind, const char *name)
{
    return json_object_get(json_at(json_at(summary, "identities"), kind_plural(kind)), name);
}

/* An apply ends by labelling its record. One that was stopped had ended when the next began. */
static const char *time_of_end(const History *history, const Revision *revision)
{
    if (*object_label(revision->head, LABEL_OUTCOME))
        return json_text(revision->head, "UpdatedAt");
    const char *end = "";
    EACH (const Revision, later, history->revisions)
        if (later->number > revision->number)
            end = json_text(later->head, "CreatedAt");
    return end;
}

Match history_compare(const History *history, Revision *revision, Kind kind, const json_t *live)
{
    const json_t *then = identity_in(history_summary(history, revision), kind, object_name(live));
    json_auto_t *now = identity_of_live(kind, live);
    Match match = identity_compare(then, now);
    if (match != UNKNOWN || json_at(then, "id"))
        return match;

    /* An older berth wrote the record, or another tool has taken the fingerprint off a secret. */
    g_autoptr(GDateTime) end = g_date_time_new_from_iso8601(time_of_end(history, revision), NULL);
    g_autoptr(GDateTime) made = g_date_time_new_from_iso8601(json_text(live, "CreatedAt"), NULL);
    return end && made && g_date_time_compare(made, end) > 0 ? UNKNOWN : MATCHES;
}

json_t *history_contents(const History *history, Kind kind)
{
    json_t *contents = json_object();
    EACH (Revision, revision, history->revisions) {
        const json_t *summary = history_summary(history, revision);
        JSON_EACH (item, json_at(summary, kind_plural(kind))) {
            const char *name = json_text(item, "");
            json_t *content = json_at(identity_in(summary, kind, name), "content");
            const json_t *other = json_object_get(contents, name);
            bool agreed = content && (!other || json_equal(other, content));
            json_object_set(contents, name, agreed ? content : json_null());
        }
    }
    return contents;
}

/* If that record may have expired, the one after it has the service as it was left. */
static Revision *last_to_manage(const History *history, const json_t *service)
{
    EACH (Revision, revision, history->revisions) {
        const Revision *earlier = each_item(history->revisions, revision_index + 1);
        if (!json_has_text(json_at(history_summary(history, revision), "left_alone"),
                           object_name(service)) ||
            (earlier && earlier->number != revision->number - 1))
            return revision;
    }
    return NULL;
}

void history_conceal(const History *history, const char *name, const json_t *keys,
                     const GPtrArray *differences)
{
    json_auto_t *all = json_copy((json_t *)keys);
    EACH (Revision, revision, history->revisions)
        json_array_extend(
            all, json_object_get(json_at(history_summary(history, revision), "concealed"), name));
    EACH (Difference, difference, json_is_blank(all) ? NULL : differences) {
        g_autofree char *key = difference_key(difference);
        difference->concealed = json_has_text(all, key);
    }
}

void history_mark_drift(const History *history, const json_t *service, const GPtrArray *differences)
{
    const json_t *record =
        service ? history_record(history, last_to_manage(history, service)) : NULL;
    const json_t *wanted =
        json_object_get(json_at(record, "wanted.services"), object_name(service));
    const json_t *found = json_object_get(json_at(record, "found.services"), object_name(service));

    /* The last apply may have stopped before this service, or Swarm may have undone its update. */
    bool undone = json_at(found, "Spec") &&
                  (object_version(found) == object_version(service) ||
                   g_str_has_prefix(json_text(service, "UpdateStatus.State"), "rollback"));
    EACH (Difference, difference, differences)
        difference->drifted = wanted && !difference_starts_at(difference, wanted) &&
                              !(undone && difference_starts_at(difference, json_at(found, "Spec")));
}
