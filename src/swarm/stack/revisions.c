#include "swarm/stack/revisions.h"

#include "base/each.h"
#include "report/json.h"
#include "swarm/plan/history/changes.h"

#include <inttypes.h>

#define HISTORY_FORMAT 1

json_t *revision_summary(const History *history, Revision *revision)
{
    const json_t *record = history_summary(history, revision);
    const char *outcome = object_label(revision->head, LABEL_OUTCOME);
    const char *commit = json_text_or(record, "commit", NULL);
    return json_pack("{sIssssssssss?ss?sb}", "revision", (json_int_t)revision->number, "time",
                     json_text(revision->head, "CreatedAt"), "outcome",
                     !record    ? "damaged"
                     : *outcome ? outcome
                                : "unfinished",
                     "author", json_text(record, "author"), "cause", json_text(record, "cause"),
                     "message", json_text_or(record, "message", NULL), "commit", commit, "dirty",
                     commit && json_flag(record, "dirty"));
}

static json_t *revision_entry(const History *history, Revision *revision)
{
    /* First, since only reading all of a record shows whether it is damaged. */
    json_t *images = revision_images(history, revision);
    json_t *entry = revision_summary(history, revision);
    json_put(entry, "images", images);
    json_put(entry, "changes",
             json_incref(json_at(history_summary(history, revision), "changes")) ?: json_array());
    return entry;
}

json_t *stack_history(const Snapshot *snapshot, const char *stack, Diagnostics *warnings)
{
    g_autoptr(History) history = history_new(snapshot, stack, warnings);
    json_t *revisions = json_array();
    EACH (Revision, revision, history->revisions)
        json_array_insert_new(revisions, 0, revision_entry(history, revision));
    return json_pack("{sissso}", "format", HISTORY_FORMAT, "stack", stack, "revisions", revisions);
}

/* The engine leaves out a fraction's last zeros, and "Z" sorts after the digits. */
static int newest_first(const void *a, const void *b)
{
    const char *left = json_text(*(json_t *const *)a, "time");
    const char *right = json_text(*(json_t *const *)b, "time");
    size_t left_length = strcspn(left, "Z"), right_length = strcspn(right, "Z");
    return strncmp(right, left, MIN(left_length, right_length))
               ?: (left_length < right_length) - (left_length > right_length);
}

json_t *stacks_history(const Snapshot *cluster, const json_t *names, Diagnostics *warnings)
{
    g_autoptr(GHashTable) by_stack = snapshot_split_by_stack(cluster);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    JSON_EACH (name, names) {
        const char *stack = json_string_value(name);
        const Snapshot *own = g_hash_table_lookup(by_stack, stack);
        if (!own)
            continue;
        g_autoptr(Diagnostics) found = diagnostics_new();
        g_autoptr(History) history = history_new(own, stack, found);
        EACH (Revision, revision, history->revisions) {
            json_t *entry = json_pack("{sO}", "stack", name);
            json_object_update_new(entry, revision_entry(history, revision));
            g_ptr_array_add(entries, entry);
        }
        diagnostics_add_for_stack(warnings, found, stack);
    }
    g_ptr_array_sort(entries, newest_first);
    json_t *revisions = json_array();
    EACH (json_t, entry, entries)
        json_array_append_new(revisions, entry);
    return json_pack("{siso}", "format", HISTORY_FORMAT, "revisions", revisions);
}

/* A record does not tell what happened to tasks, so these members of a plan are left out. */
static json_t *changes_with_fields(const Report *report)
{
    json_auto_t *plan = report_to_json(report, json_array());
    json_t *changes = json_array();
    JSON_EACH (change, json_at(plan, "changes"))
        json_array_append_new(changes, json_pack("{sOsOsOsO}", "kind", json_at(change, "kind"),
                                                 "name", json_at(change, "name"), "action",
                                                 json_at(change, "action"), "fields",
                                                 json_at(change, "fields")));
    return changes;
}

json_t *stack_revision(const Snapshot *snapshot, const char *stack, int64_t number, bool reveal,
                       Report **report, GError **error)
{
    g_autoptr(Diagnostics) of_other_revisions = diagnostics_new();
    g_autoptr(History) history = history_new(snapshot, stack, of_other_revisions);
    Revision *revision = history_find(history, number);
    Report *changes = revision_report(history, revision, reveal);
    if (!changes) {
        fail(error, revision ? ERROR_INVALID : ERROR_NOT_FOUND,
             "revision %" PRId64 " of %s %s; see berth history %s", number, stack,
             revision ? "is damaged, or from a newer berth" : "does not exist, or is not kept",
             stack);
        return NULL;
    }
    json_t *shown = json_pack("{siss}", "format", HISTORY_FORMAT, "stack", stack);
    json_object_update_new(shown, revision_entry(history, revision));
    json_put(shown, "changes", changes_with_fields(changes));
    *report = changes;
    return shown;
}
