#include "swarm/manager/persistence.h"

#include "swarm/manager/task_json.h"
#include "swarm/manager/task_store.h"

int64_t manager_orchestrate_due(Manager *manager)
{
    for (;;) {
        int64_t now = store_clock(manager), next = NEVER;
        json_auto_t *due = json_object();
        JSON_EACH_MEMBER (id, time, manager->due) {
            next = MIN(next, json_integer_value(time));
            if (json_integer_value(time) <= now)
                json_object_set(due, id, time);
        }
        if (next > now)
            return next;
        /* One service may free what another waits for, so repeat until none is due. */
        JSON_EACH_MEMBER (id, time, due) {
            store_set_due(manager, id, NEVER);
            json_object_del(manager->unplaced, id);
            manager_orchestrate(manager, id);
        }
    }
}

static json_t *entry_new(const char *collection, json_t *record)
{
    return json_pack("{ssso}", "Collection", collection, "Record", record);
}

static json_t *find_entry(const Manager *manager, const char *id)
{
    const Task *task = g_hash_table_lookup(manager->task_ids, id);
    if (task)
        return entry_new("tasks", task_to_record(task));
    for (Kind kind = 0; kind < KINDS; kind++)
        if (store_get(manager, kind, id))
            return entry_new(kind_plural(kind), json_copy(store_get(manager, kind, id)));
    json_t *node = json_object_get(manager->nodes, id);
    return node ? entry_new("nodes", json_copy(node)) : json_null();
}

json_t *manager_take_changes(Manager *manager)
{
    json_t *changes = json_object();
    JSON_EACH_MEMBER (id, value, manager->changed)
        json_object_set_new(changes, id, find_entry(manager, id));
    json_object_clear(manager->changed);
    return changes;
}

static bool restore(Manager *manager, const char *collection, json_t *record)
{
    if (!*object_id(record) || !json_is_object(json_at(record, "Spec")))
        return false;
    manager->version = MAX(manager->version, object_version(record));
    if (g_str_equal(collection, "tasks"))
        return task_from_record(manager, record);
    if (g_str_equal(collection, "nodes"))
        return json_object_set_new(manager->nodes, object_id(record), json_copy(record)) == 0;
    for (Kind kind = 0; kind < KINDS; kind++)
        if (g_str_equal(collection, kind_plural(kind))) {
            store_put(manager, kind, json_copy(record));
            return true;
        }
    return false;
}

bool manager_restore(Manager *manager, const json_t *entries, Refusal *refusal)
{
    store_drop_indexes(manager);
    JSON_EACH (entry, entries)
        if (!restore(manager, json_text(entry, "Collection"), json_at(entry, "Record")))
            return refuse_invalid(refusal, "", "the record \"%s\" among the %s is damaged",
                                  json_text(entry, "Record.ID"), json_text(entry, "Collection"));
    JSON_EACH_MEMBER (id, service, manager->objects[KIND_SERVICE].by_id)
        tasks_sort(manager, id);
    store_set_all_due(manager, manager->objects[KIND_SERVICE].by_id);
    return true;
}

json_t *manager_get_task(const Manager *manager, const char *reference, Refusal *refusal)
{
    const Task *task = g_hash_table_lookup(manager->task_ids, reference);
    if (task)
        return task_to_json(manager, task);
    json_auto_t *all = tasks_to_json(manager);
    json_auto_t *by_id = json_object();
    JSON_EACH (shown, all)
        json_object_set(by_id, object_id(shown), shown);
    return json_incref(store_find_prefix(by_id, "task", reference, refusal));
}

bool manager_has_task(const Manager *manager, const char *id)
{
    return g_hash_table_contains(manager->task_ids, id);
}
