#include "swarm/stack/sync_status.h"

#include "base/text.h"
#include "swarm/spec/hold.h"
#include "swarm/spec/sync_record.h"
#include "swarm/stack/service_status.h"

json_t *sync_records(const Snapshot *cluster, const json_t *own)
{
    json_t *records = json_object();
    JSON_EACH_MEMBER (name, config, cluster ? cluster->objects[KIND_CONFIG] : NULL)
        json_object_set_new(records, name, sync_record_in(config));
    if (own) {
        g_autofree char *name = sync_record_name(
            &(Owner){json_text(own, "project"), json_text_or(own, "environment", NULL)});
        json_object_set(records, name, (json_t *)own);
    }
    return records;
}

/* Each member is null where `source` lacks it. */
static json_t *members_of(const json_t *source, const char *const *keys)
{
    json_t *members = json_object();
    for (; *keys; keys++)
        json_put(members, *keys, json_incref(json_at(source, *keys)) ?: json_null());
    return members;
}

static void put_time(json_t *status, const char *key, const json_t *source, int64_t now)
{
    status_put_unix_time(status, key, json_int(source, key), now);
}

static void put_list(json_t *status, const char *key, const json_t *source)
{
    json_t *list = json_at(source, key);
    json_put(status, key, json_is_array(list) ? json_incref(list) : json_array());
}

json_t *syncs_status(const json_t *records, int64_t now)
{
    json_t *syncs = json_array();
    json_auto_t *names = json_sorted_keys(records);
    JSON_EACH (name, names) {
        const json_t *record = json_object_get(records, json_string_value(name));
        json_t *live = json_at(record, "live"); /* only in the process that syncs */
        json_t *status =
            members_of(record, WORDS("project", "environment", "repository", "branch", "by",
                                     "interval_seconds", "commit_tried", "commit_applied"));
        json_put(status, "running", json_boolean(sync_record_is_running(record, now)));
        json_put(status, "report_only", json_false());
        put_time(status, "last_success", record, now);
        json_put(status, "last_success_exact", json_boolean(live));
        put_list(status, "problems", record);
        json_object_update(status, live);
        json_array_append_new(syncs, status);
    }
    return syncs;
}

void sync_expect_stacks(const Snapshot *cluster, const json_t *records, json_t *expected)
{
    JSON_EACH_MEMBER (name, record, records)
        if (sync_record_is_running(record, cluster->time))
            JSON_EACH_MEMBER (stack, entry, json_at(record, "stacks"))
                json_object_set(expected, stack, json_true());
    JSON_EACH_MEMBER (name, config, cluster->objects[KIND_CONFIG]) {
        json_auto_t *hold = hold_in(config, cluster->time);
        if (*json_text(hold, "stack"))
            json_object_set(expected, json_text(hold, "stack"), json_false());
    }
}

static json_t *hold_status(const Snapshot *cluster, const char *stack)
{
    json_auto_t *hold = hold_of(cluster, stack);
    if (!hold)
        return json_null();
    json_t *status = members_of(hold, WORDS("by", "reason"));
    put_time(status, "since", hold, cluster->time);
    put_time(status, "until", hold, cluster->time);
    return status;
}

/* A stack that has moved may still be in the record of its former project. */
static const json_t *find_entry(const json_t *status, const json_t *records, int64_t now)
{
    const json_t *found = NULL;
    int best = -1;
    JSON_EACH_MEMBER (name, record, records) {
        const json_t *entry =
            json_object_get(json_at(record, "stacks"), json_text(status, "stack"));
        bool owns = json_text_is(record, "project", json_text(status, "project")) &&
                    g_str_equal(json_text(record, "environment"), json_text(status, "environment"));
        int rank = 2 * sync_record_is_running(record, now) + owns;
        if (entry && rank > best) {
            found = entry;
            best = rank;
        }
    }
    return found;
}

void stack_status_put_sync(json_t *status, const Snapshot *cluster, const json_t *records)
{
    json_put(status, "hold", hold_status(cluster, json_text(status, "stack")));
    const json_t *entry = find_entry(status, records, cluster->time);
    json_t *sync =
        entry ? members_of(entry, WORDS("state", "commit_tried", "commit_applied")) : json_null();
    if (entry) {
        put_time(sync, "since", entry, cluster->time);
        put_list(sync, "plan", entry);
        put_list(sync, "problems", entry);
    }
    json_put(status, "sync", sync);
}
