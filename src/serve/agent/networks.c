/* What a container is attached to: networks and ports. A network is made at its first use. */
#include "serve/agent/task_steps.h"

#include "serve/ingress/balancer.h"

#include <inttypes.h>

#define LOOPBACK "127.0.0.1"

static bool is_ingress(const json_t *port)
{
    return json_text_is(port, "PublishMode", "ingress");
}

/* Unless a subnet is asked for, the runtime chooses: it knows the machine's routes. */
static bool provide_network(const Work *work, const json_t *network, GError **error)
{
    g_autofree char *name = runtime_network_name(object_id(network));
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&work->runtime->networks);
    if (runtime_do(work->engine, NULL, NULL, NULL, "/networks/%s", name))
        return true;
    const json_t *spec = json_at(network, "Spec");
    json_auto_t *body = json_pack(
        "{sssssbsbsbs{ssss}s{sO*}}", "Name", name, "Driver", "bridge", "CheckDuplicate", true,
        "Internal", json_flag(spec, "Internal"), "EnableIPv6", json_flag(spec, "EnableIPv6"),
        "Labels", LABEL_SERVE, work->runtime->swarm_id, LABEL_NETWORK_ID, object_id(network),
        "Options", work->runtime->is_podman ? "mtu" : NETWORK_OPTION_MTU,
        json_object_get(json_at(spec, "Options"), NETWORK_OPTION_MTU));
    json_put(body, "IPAM.Config", json_incref(json_at(spec, "IPAM.Config")));
    if (runtime_do(work->engine, "POST", body, error, "/networks/create"))
        return true;
    g_prefix_error(error, "cannot make the network %s: ", object_name(network));
    return false;
}

static void add_ports(const Work *work, json_t *body)
{
    json_t *bindings = json_ensure_object(json_at(body, "HostConfig"), "PortBindings");
    json_auto_t *balanced = json_object();
    JSON_EACH (port, json_at(work->spec, PATH_PORTS)) {
        g_autofree char *key = balancer_target_key(port);
        int64_t number = is_ingress(port) ? 0 : json_int(port, "PublishedPort");
        if (is_ingress(port) && json_object_get(balanced, key))
            continue;
        if (is_ingress(port))
            json_object_set(balanced, key, json_true());
        json_ensure_object(json_ensure_object(body, "ExposedPorts"), key);
        json_array_append_new(
            json_ensure_array(bindings, key),
            json_pack("{ssso}", "HostIp", is_ingress(port) ? LOOPBACK : "", "HostPort",
                      number ? json_sprintf("%" PRId64, number) : json_string("")));
    }
}

static json_t *describe_endpoint(const json_t *network)
{
    return json_pack("{sO*}", "Aliases", json_at(network, "Aliases"));
}

/* An older Podman puts a task's own name servers in place of the one that knows the services. */
static bool check_name_servers(const Work *work, const json_t *network, GError **error)
{
    return !json_at(network, "Aliases") ||
           !json_at(work->spec, CONTAINER "DNSConfig.Nameservers") ||
           !runtime_is_podman_before(work->runtime, "4.4.3") ||
           fail(error, ERROR_INVALID,
                "berth serve cannot honour DNSConfig.Nameservers on the network %s: service names "
                "would not resolve; use Podman 4.4.3 or later",
                object_name(network));
}

bool work_add_networks(const Work *work, json_t *body, GError **error)
{
    const json_t *networks = json_at(work->order, "Networks"), *first = json_array_get(networks, 0);
    g_autofree char *name = first ? runtime_network_name(object_id(first)) : g_strdup("host");
    json_put(body, "HostConfig.NetworkMode", json_string(name));
    if (!first)
        return true;
    json_put(body, "NetworkingConfig.EndpointsConfig",
             json_pack("{so}", name, describe_endpoint(first)));
    add_ports(work, body);
    JSON_EACH (network, networks)
        if (!check_name_servers(work, network, error) || !provide_network(work, network, error))
            return false;
    return true;
}

static const json_t *find_endpoint(const json_t *container, const json_t *network)
{
    g_autofree char *name = runtime_network_name(object_id(network));
    return json_object_get(json_at(container, "NetworkSettings.Networks"), name);
}

bool work_join_networks(const Work *work, const json_t *container, GError **error)
{
    JSON_EACH (network, json_at(work->order, "Networks")) {
        g_autofree char *name = runtime_network_name(object_id(network));
        json_auto_t *body = json_pack("{ssso}", "Container", work->name, "EndpointConfig",
                                      describe_endpoint(network));
        if (network_index && !find_endpoint(container, network) &&
            !runtime_do(work->engine, "POST", body, error, "/networks/%s/connect", name))
            return false;
    }
    return true;
}

/* The port of the machine at which one of the task's is reached. */
static json_int_t find_binding(const Work *work, const json_t *container, const json_t *port)
{
    if (json_is_blank(json_at(work->order, "Networks")))
        return json_int(port, "TargetPort");
    if (!is_ingress(port) && json_int(port, "PublishedPort"))
        return json_int(port, "PublishedPort");
    g_autofree char *key = balancer_target_key(port);
    JSON_EACH (binding, json_object_get(json_at(container, "NetworkSettings.Ports"), key))
        if (json_text_is(binding, "HostIp", LOOPBACK) == is_ingress(port))
            return g_ascii_strtoll(json_text(binding, "HostPort"), NULL, 10);
    return 0;
}

void work_report_addresses(const Work *work, const json_t *container, json_t *report)
{
    JSON_EACH (network, json_at(work->order, "Networks")) {
        const json_t *endpoint = find_endpoint(container, network);
        if (json_at(network, "Aliases") && *json_text(endpoint, "IPAddress"))
            json_array_append_new(
                json_ensure_array(report, "NetworksAttachments"),
                json_pack("{s{sss{ss}}s[o]}", "Network", "ID", object_id(network), "Spec", "Name",
                          object_name(network), "Addresses",
                          json_sprintf("%s/%" PRId64, json_text(endpoint, "IPAddress"),
                                       json_int(endpoint, "IPPrefixLen"))));
    }
    JSON_EACH (port, json_at(work->spec, PATH_PORTS)) {
        g_autofree char *key = balancer_target_key(port);
        json_t *number = json_integer(find_binding(work, container, port));
        if (is_ingress(port)) {
            json_object_set_new(json_ensure_object(report, "Ingress"), key, number);
            continue;
        }
        json_t *shown = json_copy(port), *status = json_ensure_object(report, "Status");
        json_put(shown, "PublishedPort", number);
        json_array_append_new(json_ensure_array(json_ensure_object(status, "PortStatus"), "Ports"),
                              shown);
    }
}
