/* Networks. Their drivers are not asked, and their addresses are not given out. */
#include "swarm/manager/api/normalize.h"
#include "swarm/manager/api/validate.h"
#include "swarm/manager/task.h"
#include "swarm/manager/users.h"

#include "base/text.h"
#include "swarm/manager/api/admission.h"
#include "swarm/manager/api/api.h"
#include "swarm/manager/ports.h"

/* The swarm has a network of its own for each of these, though no list shows it. */
static bool has_swarm_counterpart(const char *name)
{
    return g_strv_contains(WORDS("host", "bridge"), name);
}

bool networks_resolve(const Manager *manager, json_t *attachments, Refusal *refusal)
{
    bool resolved = true;
    JSON_EACH (attachment, attachments) {
        const char *target = json_text(attachment, "Target");
        const json_t *network = store_find(manager, KIND_NETWORK, target, NULL);
        if (!network)
            resolved = refuse(refusal, REFUSED_OTHER, PATH_NETWORKS,
                              "there is no network %s; make it first", target);
        else if (json_text_is(network, "Spec.Scope", "swarm") ||
                 has_swarm_counterpart(object_name(network)))
            json_put(attachment, "Target", json_string(object_id(network)));
        else
            resolved = refuse(refusal,
                              network_is_predefined(target) ? REFUSED_NOT_FOUND : REFUSED_FORBIDDEN,
                              PATH_NETWORKS,
                              "the network %s belongs to one node; use an overlay network", target);
    }
    return resolved;
}

json_t *networks_create(Manager *manager, Kind kind, const json_t *sent, Refusal *refusal)
{
    json_auto_t *spec = normalize_object(manager->hooks.api, kind, sent, refusal);
    if (!spec || !validate_network(manager, spec, refusal))
        return NULL;
    json_put(spec, "Scope", json_string("swarm"));
    json_put(spec, "Driver", json_string(json_text_or(spec, "Driver", "overlay")));
    return admission_add(manager, kind, spec, refusal);
}

bool networks_update(G_GNUC_UNUSED Manager *manager, G_GNUC_UNUSED Kind kind, const Update *update,
                     Refusal *refusal)
{
    return refuse(refusal, REFUSED_UNSUPPORTED, "",
                  "the network %s cannot change; remove it, and create it again",
                  update->reference);
}

static const json_t *find_ingress_user(const Manager *manager)
{
    JSON_EACH_MEMBER (id, service, manager->objects[KIND_SERVICE].by_id)
        if (ports_need_ingress(json_at(service, "Spec")))
            return service;
    return NULL;
}

/* A task that an update has yet to replace is still on the networks that its service has left. */
static const json_t *find_outdated_user(Manager *manager, const char *network)
{
    const json_t *services = users_ever_on(manager, network);
    JSON_EACH_MEMBER (id, entry, services)
        EACH (const Task, task, tasks_of(manager, id))
            JSON_EACH (attachment, task_is_live(task) ? json_at(task->template, "Networks") : NULL)
                if (json_text_is(attachment, "Target", network))
                    return store_get(manager, KIND_SERVICE, id);
    return NULL;
}

bool networks_release(Manager *manager, Kind kind, const json_t *network, Refusal *refusal)
{
    const char *id = object_id(network);
    if (network_is_predefined(object_name(network)))
        return refuse(refusal, REFUSED_FORBIDDEN, "", "%s is predefined, and cannot be removed",
                      object_name(network));
    const json_t *user = json_flag(network, "Spec.Ingress")
                             ? find_ingress_user(manager)
                             : users_find(manager, kind, id) ?: find_outdated_user(manager, id);
    return !user ||
           refuse_invalid(refusal, "", "it is in use by the service %s, which must go first",
                          object_name(user));
}
