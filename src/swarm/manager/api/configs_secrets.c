/* Secrets and configs: their data never changes, and they stay while a service uses them. */
#include "swarm/manager/api/normalize.h"

#include "base/bytes.h"
#include "swarm/manager/api/admission.h"
#include "swarm/manager/api/api.h"
#include "swarm/manager/users.h"

static GBytes *data_of(const json_t *spec)
{
    return bytes_from_base64(json_text(spec, "Data"));
}

static json_t *receive(const Manager *manager, Kind kind, const json_t *sent, Refusal *refusal)
{
    json_auto_t *spec = normalize_object(manager->hooks.api, kind, sent, refusal);
    g_autoptr(GBytes) data = data_of(spec);
    g_autofree char *again = bytes_to_base64(data);
    if (spec && !json_text_is(spec, "Data", again)) {
        refuse_invalid(refusal, "Data", "its Data must be in base64");
        return NULL;
    }
    return g_steal_pointer(&spec);
}

static bool check_content(Kind kind, const json_t *spec, Refusal *refusal)
{
    if (json_at(spec, "Driver"))
        return json_at(spec, "Driver.Name") ||
               refuse_invalid(refusal, "Driver", "its driver needs a name");
    g_autoptr(GBytes) data = data_of(spec);
    size_t size = g_bytes_get_size(data);
    return (size > 0 && size <= kind_data_limit(kind)) ||
           refuse_invalid(refusal, "Data", "it has %zu bytes, and a %s holds from 1 to %zu", size,
                          kind_name(kind), kind_data_limit(kind));
}

json_t *configs_secrets_create(Manager *manager, Kind kind, const json_t *sent, Refusal *refusal)
{
    json_auto_t *spec = receive(manager, kind, sent, refusal);
    return spec && admission_check_name(kind, spec, refusal) && check_content(kind, spec, refusal)
               ? admission_add(manager, kind, spec, refusal)
               : NULL;
}

bool configs_secrets_update(Manager *manager, Kind kind, const Update *update, Refusal *refusal)
{
    json_auto_t *spec = receive(manager, kind, update->spec, refusal);
    json_t *file = spec ? store_find(manager, kind, update->reference, refusal) : NULL;
    if (!file)
        return false;
    const json_t *data = json_at(spec, "Data");
    /* Clients recognize this refusal by its first words. */
    if (!json_text_is(spec, "Name", object_name(file)) ||
        (data && !json_same(data, json_at(file, "Spec.Data"))))
        return refuse_invalid(refusal, "",
                              "only updates to Labels are allowed; make a new %s for anything else",
                              kind_name(kind));
    if (!admission_check_version(file, update, refusal))
        return false;

    json_t *relabelled = json_copy(json_at(file, "Spec"));
    json_put(relabelled, "Labels", json_incref(json_at(spec, "Labels")));
    json_put(file, "Spec", relabelled);
    store_touch(manager, file);
    return true;
}

bool configs_secrets_release(Manager *manager, Kind kind, const json_t *file, Refusal *refusal)
{
    const json_t *user = users_find(manager, kind, object_id(file));
    return !user ||
           refuse_invalid(refusal, "", "it is in use by the service %s, which must go first",
                          object_name(user));
}
