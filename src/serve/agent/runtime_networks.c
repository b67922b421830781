/* The bridges that stand for the swarm's networks. */
#include "serve/agent/runtime.h"

#include "swarm/spec/service.h"

char *runtime_network_name(const char *id)
{
    return g_strconcat(BRIDGE_PREFIX, id, NULL);
}

const char *runtime_network_id(const char *name)
{
    return g_str_has_prefix(name, BRIDGE_PREFIX) ? name + strlen(BRIDGE_PREFIX) : "";
}

/* Unless a subnet is asked for, the runtime chooses: it knows the machine's routes. */
bool runtime_ensure_network(Runtime *runtime, Engine *engine, const char *id, const json_t *spec,
                            GError **error)
{
    g_autofree char *name = runtime_network_name(id);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&runtime->networks);
    if (runtime_do(engine, NULL, NULL, NULL, "/networks/%s", name))
        return true;
    json_auto_t *body =
        json_pack("{sssssbsbsbs{ssss}s{sO*}}", "Name", name, "Driver", "bridge", "CheckDuplicate",
                  true, "Internal", json_flag(spec, "Internal"), "EnableIPv6",
                  json_flag(spec, "EnableIPv6"), "Labels", LABEL_SERVE, runtime->swarm_id,
                  LABEL_NETWORK_ID, id, "Options", runtime->is_podman ? "mtu" : NETWORK_OPTION_MTU,
                  json_object_get(json_at(spec, "Options"), NETWORK_OPTION_MTU));
    json_put(body, "IPAM.Config", json_incref(json_at(spec, "IPAM.Config")));
    if (runtime_do(engine, "POST", body, error, "/networks/create"))
        return true;
    g_prefix_error(error, "cannot make the network %s: ", json_text(spec, "Name"));
    return false;
}
