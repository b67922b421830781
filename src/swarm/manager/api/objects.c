/* The entry points for networks, secrets, configs and services. Other files have their rules. */
#include "swarm/manager/api/api.h"
#include "swarm/manager/api/normalize.h"

static const struct {
    json_t *(*create)(Manager *manager, Kind kind, const json_t *spec, Refusal *refusal);
    bool (*update)(Manager *manager, Kind kind, const Update *update, Refusal *refusal);
    /* Releases what depends on an object, or refuses its removal. */
    bool (*release)(Manager *manager, Kind kind, const json_t *object, Refusal *refusal);
} kinds[KINDS] = {
    [KIND_NETWORK] = {networks_create, networks_update, networks_release},
    [KIND_SECRET] = {configs_secrets_create, configs_secrets_update, configs_secrets_release},
    [KIND_CONFIG] = {configs_secrets_create, configs_secrets_update, configs_secrets_release},
    [KIND_SERVICE] = {services_create, services_update, services_release},
};

const json_t *manager_find(const Manager *manager, Kind kind, const char *reference,
                           Refusal *refusal)
{
    return store_find(manager, kind, reference, refusal);
}

json_t *manager_get(const Manager *manager, Kind kind, const char *reference, bool insert_defaults,
                    Refusal *refusal)
{
    json_t *copy = json_deep_copy(store_find(manager, kind, reference, refusal));
    if (copy && kind == KIND_SECRET)
        json_put(copy, "Spec.Data", NULL);
    if (copy && kind == KIND_SERVICE && insert_defaults)
        normalize_insert_defaults(json_at(copy, "Spec"));
    return copy;
}

const json_t *manager_create(Manager *manager, Kind kind, const json_t *spec, Refusal *refusal)
{
    return kinds[kind].create(manager, kind, spec, refusal);
}

bool manager_update(Manager *manager, Kind kind, const Update *update, Refusal *refusal)
{
    return kinds[kind].update(manager, kind, update, refusal);
}

bool manager_remove(Manager *manager, Kind kind, const char *reference, Refusal *refusal)
{
    json_auto_t *object = json_incref(store_find(manager, kind, reference, refusal));
    if (!object || !kinds[kind].release(manager, kind, object, refusal))
        return false;
    g_autofree char *key = g_ascii_strdown(object_name(object), -1);
    store_note_change(manager, object_id(object), object_id(object));
    json_object_del(manager->objects[kind].by_name, key);
    json_object_del(manager->objects[kind].by_id, object_id(object));
    return true;
}
