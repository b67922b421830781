#include "swarm/manager/store.h"

#include "swarm/manager/capacity.h"
#include "swarm/manager/users.h"

json_t *store_time(int64_t microseconds)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(microseconds / G_USEC_PER_SEC);
    g_autofree char *seconds = time ? g_date_time_format(time, "%FT%T") : NULL;
    return seconds ? json_sprintf("%s.%06dZ", seconds, (int)(microseconds % G_USEC_PER_SEC)) : NULL;
}

int64_t store_clock(const Manager *manager)
{
    return manager->hooks.now(manager->hooks.data);
}

json_t *store_now(const Manager *manager)
{
    return store_time(store_clock(manager));
}

void store_touch(Manager *manager, json_t *object)
{
    json_put(object, "Version", json_pack("{sI}", "Index", (json_int_t)++manager->version));
    json_put(object, "UpdatedAt", store_now(manager));
    if (!json_at(object, "CreatedAt"))
        json_put(object, "CreatedAt", json_incref(json_at(object, "UpdatedAt")));
    store_note_change(manager, object_id(object), object_id(object));
}

void store_put(Manager *manager, Kind kind, json_t *object)
{
    g_autofree char *key = g_ascii_strdown(object_name(object), -1);
    manager->version = MAX(manager->version, object_version(object));
    json_object_set(manager->objects[kind].by_name, key, object);
    json_object_set_new(manager->objects[kind].by_id, object_id(object), object);
    if (kind == KIND_SERVICE)
        users_note(manager, object);
}

json_t *store_find_by_name(const Manager *manager, Kind kind, const char *name)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    return json_object_get(manager->objects[kind].by_name, key);
}

json_t *store_find_prefix(const json_t *by_id, const char *what, const char *prefix,
                          Refusal *refusal)
{
    json_t *found = NULL;
    JSON_EACH_MEMBER (id, object, *prefix ? by_id : NULL) {
        if (!g_str_has_prefix(id, prefix))
            continue;
        if (found) {
            refuse_invalid(refusal, "",
                           "the ID of more than one %s starts with %s; give more of it", what,
                           prefix);
            return NULL;
        }
        found = object;
    }
    if (!found)
        refuse(refusal, *prefix ? REFUSED_NOT_FOUND : REFUSED_INVALID, "", "there is no %s \"%s\"",
               what, prefix);
    return found;
}

json_t *store_find(const Manager *manager, Kind kind, const char *reference, Refusal *refusal)
{
    json_t *named = store_find_by_name(manager, kind, reference);
    /* Only secrets and configs answer to their name in another case. */
    if (kind != KIND_SECRET && kind != KIND_CONFIG && !g_str_equal(object_name(named), reference))
        named = NULL;
    return store_get(manager, kind, reference)
               ?: named
               ?: store_find_prefix(manager->objects[kind].by_id, kind_name(kind), reference, refusal);
}

const json_t *store_find_ingress(const Manager *manager)
{
    const json_t *usual = store_find_by_name(manager, KIND_NETWORK, "ingress");
    if (json_flag(usual, "Spec.Ingress"))
        return usual;
    JSON_EACH_MEMBER (id, network, manager->objects[KIND_NETWORK].by_id)
        if (json_flag(network, "Spec.Ingress"))
            return network;
    return NULL;
}

void store_note_change(Manager *manager, const char *id, const char *service_id)
{
    if (manager->hooks.instant_agents)
        return;
    json_object_set(manager->changed, id, json_true());
    if (store_get(manager, KIND_SERVICE, service_id))
        store_set_due(manager, service_id, 0);
}

void store_set_due(Manager *manager, const char *service_id, int64_t time)
{
    if (time == NEVER)
        json_object_del(manager->due, service_id);
    else if (!manager->hooks.instant_agents)
        json_object_set_new(manager->due, service_id, json_integer(time));
}

void store_set_all_due(Manager *manager, const json_t *by_service_id)
{
    JSON_EACH_MEMBER (id, value, by_service_id)
        store_set_due(manager, id, 0);
}

void store_drop_indexes(Manager *manager)
{
    capacity_drop(manager);
    users_drop(manager);
}
