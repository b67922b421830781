#include "swarm/manager/store.h"

#include "swarm/manager/api/serve_limits.h"
#include "swarm/manager/users.h"

#include <inttypes.h>

bool refuse(Refusal *refusal, RefusalClass status, const char *path, const char *format, ...)
{
    if (!refusal || refusal->message)
        return false;
    va_list arguments;
    va_start(arguments, format);
    *refusal = (Refusal){status, g_strdup(path), g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    return false;
}

void refusal_clear(Refusal *refusal)
{
    g_free(refusal->path);
    g_free(refusal->message);
    *refusal = (Refusal){0};
}

json_t *store_time(int64_t microseconds)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(microseconds / G_USEC_PER_SEC);
    g_autofree char *seconds = time ? g_date_time_format(time, "%FT%T") : NULL;
    return seconds ? json_sprintf("%s.%06dZ", seconds, (int)(microseconds % G_USEC_PER_SEC)) : NULL;
}

int64_t store_clock(const Manager *manager)
{
    return manager->host.now(manager->host.data);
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
    host_note_change(manager, object_id(object), object_id(object));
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

json_t *store_find_namesake(const Manager *manager, Kind kind, const char *name)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    return json_object_get(manager->objects[kind].by_name, key);
}

bool store_ask_host(const Manager *manager, Kind kind, const json_t *spec, Refusal *refusal)
{
    return one_machine_admits(manager, kind, spec, refusal) &&
           (!manager->host.admit || manager->host.admit(kind, spec, refusal, manager->host.data));
}

json_t *store_add(Manager *manager, Kind kind, json_t *spec, Refusal *refusal)
{
    const json_t *namesake = store_find_namesake(manager, kind, json_text(spec, "Name"));
    if (namesake) {
        refuse(refusal, kind == KIND_NETWORK ? REFUSED_OTHER : REFUSED_TAKEN, "Name",
               "the %s %s exists, and names must differ in more than their case; choose another",
               kind_name(kind), object_name(namesake));
        return NULL;
    }
    if (!store_ask_host(manager, kind, spec, refusal))
        return NULL;
    g_autofree char *id = manager->host.new_id(manager->host.data);
    json_t *object = json_pack("{sssO}", "ID", id, "Spec", spec);
    store_put(manager, kind, object);
    store_touch(manager, object);
    return object;
}

json_t *store_get(const Manager *manager, Kind kind, const char *id)
{
    return json_object_get(manager->objects[kind].by_id, id);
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
    json_t *named = store_find_namesake(manager, kind, reference);
    /* Only secrets and configs answer to their name in another case. */
    if (kind != KIND_SECRET && kind != KIND_CONFIG && !g_str_equal(object_name(named), reference))
        named = NULL;
    return store_get(manager, kind, reference)
               ?: named
               ?: store_find_prefix(manager->objects[kind].by_id, kind_name(kind), reference, refusal);
}

bool store_check_name(Kind kind, const json_t *spec, Refusal *refusal)
{
    g_autofree char *fault = kind_name_fault(kind, json_text(spec, "Name"));
    return !fault || refuse_invalid(refusal, "Name", "its name %s", fault);
}

bool store_check_version(const json_t *object, const Update *update, Refusal *refusal)
{
    /* Clients know this refusal by its first words. */
    return update->version == object_version(object) ||
           refuse(refusal, REFUSED_OTHER, "",
                  "update out of sequence: the version is %" PRId64 ", not %" PRId64
                  "; read it again",
                  object_version(object), update->version);
}
