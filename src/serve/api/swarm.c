/*
 * "docker swarm init" and "leave".
 *
 * A new server is a swarm at once, and yet takes one init, as a script for a new Docker sends it.
 * From then on it answers as a manager does. The swarm's and the node's IDs never change.
 */
#include "serve/api/internal.h"

#include "base/text.h"
#include "serve/api/info.h"

#define ONE_MACHINE "berth serve is one machine only; for a swarm of several, see \"berth cluster\""

bool swarm_inspect(ApiCall *call)
{
    return api_call_reply(call, info_swarm(call->api->state));
}

/* Scripts recognise this error by its first words. */
static bool refuse_second_swarm(ApiCall *call)
{
    return refuse(&call->refusal, REFUSED_UNAVAILABLE, "",
                  "This node is already part of a swarm. " ONE_MACHINE);
}

bool swarm_init(ApiCall *call)
{
    State *state = call->api->state;
    if (state_membership(state) == MEMBERSHIP_INITIALIZED)
        return refuse_second_swarm(call);
    if (json_flag(call->body, "AutoLockManagers") ||
        json_flag(call->body, "Spec.EncryptionConfig.AutoLockManagers"))
        return refuse_invalid(&call->refusal, "",
                              "berth serve cannot honour AutoLockManagers: its key is in a file");
    if (!g_strv_contains(WORDS("", "active"), json_text(call->body, "Availability")))
        return refuse_invalid(
            &call->refusal, "",
            "berth serve cannot honour Availability here: update the node instead");
    state_set_membership(state, MEMBERSHIP_INITIALIZED);
    return api_call_reply(call, json_string(json_text(state->swarm, "NodeID")));
}

bool swarm_join(ApiCall *call)
{
    return state_membership(call->api->state) == MEMBERSHIP_LEFT ? swarm_refuse_change(call)
                                                                 : refuse_second_swarm(call);
}

/* The manager refuses for the predefined networks, which stay. */
static void remove_all(Manager *manager, Kind kind)
{
    json_auto_t *objects = manager_select(manager, kind_plural(kind), NULL, NULL);
    JSON_EACH (object, objects)
        if (!json_flag(object, "Spec.Ingress"))
            manager_remove(manager, kind, object_id(object), NULL);
}

bool swarm_leave(ApiCall *call)
{
    State *state = call->api->state;
    if (state_membership(state) == MEMBERSHIP_LEFT)
        return refuse(&call->refusal, REFUSED_UNAVAILABLE, "", "This node is not part of a swarm");
    if (!target_flag(call->target, "force"))
        return refuse(
            &call->refusal, REFUSED_UNAVAILABLE, "",
            "This node is the swarm's last manager, so leaving erases all of its services, "
            "networks, secrets and configs. Use `--force` to leave all the same");
    remove_all(call->manager, KIND_SERVICE);
    for (Kind kind = 0; kind < KIND_SERVICE; kind++)
        remove_all(call->manager, kind);

    const json_t *node = state_node(state);
    json_auto_t *spec = json_pack("{ssss}", "Role", "manager", "Availability", "active");
    manager_update_node(call->manager,
                        &(Update){json_text(state->swarm, "NodeID"), object_version(node), spec},
                        NULL);
    state_set_membership(state, MEMBERSHIP_LEFT);
    return true;
}

bool swarm_refuse_change(ApiCall *call)
{
    return refuse(&call->refusal, REFUSED_UNSUPPORTED, "", "%s is not supported: " ONE_MACHINE,
                  call->target->path);
}
