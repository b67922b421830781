#include "swarm/manager/api/admission.h"

#include "swarm/manager/api/serve_limits.h"

#include <inttypes.h>

bool admission_check_name(Kind kind, const json_t *spec, Refusal *refusal)
{
    g_autofree char *fault = kind_name_fault(kind, json_text(spec, "Name"));
    return !fault || refuse_invalid(refusal, "Name", "its name %s", fault);
}

bool admission_check_version(const json_t *object, const Update *update, Refusal *refusal)
{
    /* Clients recognize this refusal by its first words. */
    return update->version == object_version(object) ||
           refuse(refusal, REFUSED_OTHER, "",
                  "update out of sequence: the version is %" PRId64 ", not %" PRId64
                  "; read it again",
                  object_version(object), update->version);
}

bool admission_check_extra(const Manager *manager, Kind kind, const json_t *spec, Refusal *refusal)
{
    return serve_limits_check(manager, kind, spec, refusal) &&
           (!manager->hooks.admit ||
            manager->hooks.admit(kind, spec, refusal, manager->hooks.data));
}

json_t *admission_add(Manager *manager, Kind kind, json_t *spec, Refusal *refusal)
{
    const json_t *existing = store_find_by_name(manager, kind, json_text(spec, "Name"));
    if (existing) {
        refuse(refusal, kind == KIND_NETWORK ? REFUSED_OTHER : REFUSED_TAKEN, "Name",
               "the %s %s exists, and names must differ in more than their case; choose another",
               kind_name(kind), object_name(existing));
        return NULL;
    }
    if (!admission_check_extra(manager, kind, spec, refusal))
        return NULL;
    g_autofree char *id = manager->hooks.new_id(manager->hooks.data);
    json_t *object = json_pack("{sssO}", "ID", id, "Spec", spec);
    store_put(manager, kind, object);
    store_touch(manager, object);
    return object;
}
