/* Which services are switched on, and which definitions they use. */
#include "compose/loader.h"

bool profiles_enable(const Loader *loader, const json_t *service)
{
    const json_t *profiles = json_at(service, "profiles");
    JSON_EACH (profile, profiles)
        if (json_has_text(loader->profiles, json_text(profile, "")))
            return true;
    return json_array_size(profiles) == 0 || json_has_text(loader->profiles, "*");
}

static void note_uses(json_t *uses, const json_t *service)
{
    static const char *const by_source[] = {"volumes", "configs", "secrets"};
    for (size_t i = 0; i < G_N_ELEMENTS(by_source); i++)
        JSON_EACH (reference, json_at(service, by_source[i]))
            json_object_set(json_ensure_object(uses, by_source[i]), json_text(reference, "source"),
                            json_true());
    json_object_set(json_ensure_object(uses, "configs"),
                    json_text(service, "credential_spec.config"), json_true());
    json_object_update(json_ensure_object(uses, "networks"), json_at(service, "networks"));
}

static void move(json_t *from, json_t *to, const char *section, const char *key)
{
    json_object_set(json_ensure_object(to, section), key,
                    json_object_get(json_at(from, section), key));
    json_object_del(json_at(from, section), key);
}

json_t *profiles_set_aside(const Loader *loader, json_t *model)
{
    json_t *aside = json_object();
    json_auto_t *active = json_object();
    json_auto_t *inactive = json_object();
    json_auto_t *services = json_copy(json_at(model, "services"));
    JSON_EACH_MEMBER (key, service, services) {
        bool enabled = profiles_enable(loader, service);
        note_uses(enabled ? active : inactive, service);
        if (!enabled)
            move(model, aside, "services", key);
    }
    JSON_EACH_MEMBER (section, keys, inactive)
        JSON_EACH_MEMBER (key, use, keys)
            if (!json_object_get(json_at(active, section), key))
                move(model, aside, section, key);
    return aside;
}
