#include "swarm/stack/holds.h"

#include "swarm/spec/hold.h"
#include "swarm/spec/sync_record.h"
#include "swarm/stack/stored_value.h"

static void replace_with(json_t *value, void *hold)
{
    json_object_clear(value);
    json_object_update(value, hold);
}

bool hold_set(Engine *engine, const char *stack, const Hold *hold, GError **error)
{
    g_autofree char *name = bookkeeping_name(stack, HOLD_SUFFIX);
    g_autofree char *reason = hold->reason ? g_utf8_make_valid(hold->reason, -1) : NULL;
    json_auto_t *value = json_pack("{sissssss*sI}", "format", HOLD_FORMAT, "stack", stack, "by",
                                   hold->by, "reason", reason, "since", (json_int_t)hold->since);
    json_put(value, "until", hold->until ? json_integer(hold->until) : NULL);
    json_put(value, "rollback", hold->of_rollback ? json_true() : NULL);
    const StoredEdit edit = {name, LABEL_HOLD, HOLD_FORMAT, replace_with, value};
    return stored_value_update(engine, &edit, NULL, NULL, error);
}

bool hold_remove(Engine *engine, const Snapshot *cluster, const char *stack, GError **error)
{
    g_autofree char *name = bookkeeping_name(stack, HOLD_SUFFIX);
    const json_t *config = snapshot_find(cluster, KIND_CONFIG, name);
    if (!*object_label(config, LABEL_HOLD))
        return true;
    g_autofree char *path = engine_path("configs", object_id(config), NULL);
    g_autoptr(GError) cause = NULL;
    json_decref(engine_call(engine, &(EngineRequest){"DELETE", path}, &cause));
    return !cause || cause->code == ERROR_NOT_FOUND ||
           fail_from(error, cause, "cannot lift the hold: %s", cause->message);
}

static void drop_failure(json_t *record, void *stack)
{
    json_object_del(json_object_get(json_at(record, "stacks"), stack), "failure");
}

bool failure_forget(Engine *engine, const Snapshot *cluster, const char *stack, bool *forgotten,
                    GError **error)
{
    *forgotten = false;
    JSON_EACH_MEMBER (name, config, cluster->objects[KIND_CONFIG]) {
        json_auto_t *record = sync_record_in(config);
        if (!json_at(json_object_get(json_at(record, "stacks"), stack), "failure"))
            continue;
        const StoredEdit edit = {name, LABEL_SYNC, SYNC_RECORD_FORMAT, drop_failure, (char *)stack};
        if (!stored_value_update(engine, &edit, NULL, NULL, error))
            return false;
        *forgotten = true;
    }
    return true;
}
