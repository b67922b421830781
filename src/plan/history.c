#include "plan/history.h"

#include "base/each.h"
#include "plan/record.h"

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
    *history = (History){g_ptr_array_new_with_free_func(revision_free), RECORDS_KEPT, problems};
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
        diagnose_warning(history->problems, NOWHERE,
                         "the record of revision %" PRId64 " is %s; old configs and secrets stay "
                         "until it expires",
                         revision->number,
                         json_int(record, "format") > RECORD_FORMAT ? "from a newer berth"
                                                                    : "damaged");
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

static Revision *last_to_manage(const History *history, const json_t *service)
{
    EACH (Revision, revision, history->revisions)
        if (!json_has_text(json_at(history_summary(history, revision), "left_alone"),
                           object_name(service)))
            return revision;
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

void history_make_room(History *history)
{
    history->kept = RECORDS_KEPT - 1;
}

bool history_note_uses(const History *history, Kind kind, json_t *uses)
{
    for (guint i = 0; i < MIN(history->kept, history->revisions->len); i++) {
        const json_t *summary = history_summary(history, history->revisions->pdata[i]);
        if (!summary)
            return false;
        JSON_EACH (name, json_at(summary, kind_plural(kind)))
            json_object_set(uses, json_text(name, ""), name);
    }
    return true;
}

json_t *history_expired(const History *history, bool all)
{
    json_t *configs = json_array();
    for (guint i = all ? 0 : history->kept; i < history->revisions->len; i++)
        JSON_EACH_MEMBER (label, config, ((Revision *)history->revisions->pdata[i])->parts)
            json_array_append(configs, config);
    return configs;
}
