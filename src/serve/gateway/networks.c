/* Networks: the swarm's, and beside them the runtime's own, whose scope is "local". */
#include "serve/gateway/internal.h"

#include "base/text.h"
#include "swarm/spec/service.h"

/* Podman's Docker-compatible list inspects every container once for each network. */
static json_t *list_of_podman(const Exchange *exchange)
{
    json_auto_t *all = forward_get(exchange, PODMAN_API "/networks/json");
    json_t *list = json_array();
    JSON_EACH (network, all) {
        json_t *pools = json_array();
        JSON_EACH (subnet, json_at(network, "subnets"))
            json_array_append_new(pools, json_pack("{sO*sO*}", "Subnet", json_at(subnet, "subnet"),
                                                   "Gateway", json_at(subnet, "gateway")));
        json_array_append_new(
            list, json_pack("{sssssssssssbsbsos{}s{ssso}}", "Name", json_text(network, "name"),
                            "Id", json_text(network, "id"), "Created",
                            json_text(network, "created"), "Driver", json_text(network, "driver"),
                            "Scope", "local", "Internal", json_flag(network, "internal"),
                            "EnableIPv6", json_flag(network, "ipv6_enabled"), "Labels",
                            json_incref(json_at(network, "labels")) ?: json_object(), "Options",
                            "IPAM", "Driver", "default", "Config", pools));
    }
    return list;
}

/* Without bridges of a swarm's networks, and without those that the swarm lists too. */
static json_t *list_local(const Exchange *exchange)
{
    bool is_podman = exchange->runtime->is_podman;
    json_auto_t *all = is_podman ? list_of_podman(exchange) : forward_get(exchange, "/networks");
    json_t *list = json_array();
    JSON_EACH (network, all) {
        const char *name = json_text(network, "Name");
        if (json_text_is(network, "Scope", "local") && !network_is_predefined(name) &&
            !(is_podman && g_str_equal(name, "podman")) &&
            !*json_text(json_object_get(json_at(network, "Labels"), LABEL_SERVE), ""))
            json_array_append(list, network);
    }
    return list;
}

/* By the manager's own filters, as Podman has only some of them. */
static void append_selected(json_t *list, const json_t *networks, const json_t *filters)
{
    json_auto_t *entries = json_array();
    JSON_EACH (network, networks)
        json_array_append_new(entries, json_pack("{sss{sssO}}", "Collection", "networks", "Record",
                                                 "ID", json_text(network, "Id"), "Spec", network));
    g_autoptr(Manager) manager = manager_new(&(ManagerHooks){SERVE_API});
    manager_restore(manager, entries, NULL);
    json_auto_t *selected = manager_select(manager, "networks", filters, NULL);
    JSON_EACH (record, selected)
        json_array_append(list, json_at(record, "Spec"));
}

/* Plans need this list, so it does not fail while the runtime is down. */
Response networks_list(Exchange *exchange)
{
    Response response = swarm_pass(exchange);
    json_auto_t *local = response.status == 200 ? list_local(exchange) : NULL;
    if (json_is_blank(local))
        return response;
    json_t *list = response_json(&response);
    json_auto_t *filters = target_filters(&exchange->target, NULL);
    append_selected(list, local, filters);
    response_clear(&response);
    return response_of_json(200, list);
}

/* The swarm's network that the request names, or NULL. */
static json_t *find_named(const Exchange *exchange)
{
    json_auto_t *networks = swarm_get(exchange, "/networks");
    return json_incref((json_t *)bridges_find_network(networks, exchange->reference));
}

/* The swarm has Docker's words for a network that is nowhere, and knows the start of an ID. */
static Response ask_runtime_first(Exchange *exchange)
{
    Response response = forward_whole(exchange);
    if (response.status != REFUSED_NOT_FOUND)
        return response;
    response_clear(&response);
    return swarm_pass(exchange);
}

Response networks_get(Exchange *exchange)
{
    json_t *network = find_named(exchange);
    if (!network)
        return g_str_equal(target_parameter(&exchange->target, "scope"), "swarm")
                   ? swarm_pass(exchange)
                   : ask_runtime_first(exchange);
    g_autofree char *name = bridges_name(network);
    json_auto_t *bridge = forward_get(exchange, "/networks/%s", name);
    if (json_at(bridge, "Containers"))
        json_put(network, "Containers", json_incref(json_at(bridge, "Containers")));
    if (json_at(bridge, "IPAM.Config") && json_is_blank(json_at(network, "IPAM.Config")))
        json_put(network, "IPAM.Config", json_incref(json_at(bridge, "IPAM.Config")));
    return response_of_json(200, network);
}

/* A stack's network is for its services, whatever its driver. */
static bool is_for_swarm(const json_t *body)
{
    return json_text_is(body, "Driver", "overlay") || json_text_is(body, "Scope", "swarm") ||
           json_object_get(json_at(body, "Labels"), LABEL_STACK);
}

Response networks_add(Exchange *exchange)
{
    json_auto_t *body = exchange_body(exchange);
    const char *name = json_text(body, "Name");
    json_auto_t *local = list_local(exchange);
    json_auto_t *of_swarm = swarm_get(exchange, "/networks");
    if (!body || network_is_predefined(name))
        return swarm_pass(exchange);
    if (bridges_find_network(local, name) || bridges_find_network(of_swarm, name))
        return response_of_error(REFUSED_TAKEN, "network with name %s already exists", name);
    return is_for_swarm(body) ? swarm_pass(exchange) : forward_whole(exchange);
}

/* The name of a running container on the network that is not a task, or NULL. */
static char *find_attached(const Exchange *exchange, const json_t *network)
{
    g_autofree char *name = bridges_name(network);
    g_autofree char *filter = runtime_filter_by("network", name);
    json_auto_t *containers = forward_get(exchange, "/containers/json?%s", filter);
    JSON_EACH (container, containers)
        if (!runtime_is_task(container))
            return g_path_get_basename(
                json_text(json_array_get(json_at(container, "Names"), 0), ""));
    return NULL;
}

Response networks_remove(Exchange *exchange)
{
    json_auto_t *network = find_named(exchange);
    if (!network)
        return ask_runtime_first(exchange);
    g_autofree char *user =
        json_flag(network, "Attachable") ? find_attached(exchange, network) : NULL;
    if (user)
        return response_of_error(
            REFUSED_INVALID, "network %s is in use by the container %s; stop or disconnect that",
            json_text(network, "Name"), user);
    return swarm_pass(exchange);
}

static Response forward_for_bridge(const Exchange *exchange, const json_t *network,
                                   const char *suffix)
{
    json_auto_t *body = exchange_body(exchange);
    json_put(body, "EndpointConfig.NetworkID", NULL);
    g_autofree char *name = bridges_name(network);
    g_autofree char *target = engine_path("networks", name, suffix);
    return forward_changed(exchange, target, body);
}

Response networks_connect(Exchange *exchange)
{
    json_auto_t *network = find_named(exchange);
    Response refusal = {0};
    if (!network)
        return forward_whole(exchange);
    return bridges_prepare(exchange, network, &refusal)
               ? forward_for_bridge(exchange, network, "/connect")
               : refusal;
}

Response networks_disconnect(Exchange *exchange)
{
    json_auto_t *network = find_named(exchange);
    return network ? forward_for_bridge(exchange, network, "/disconnect") : forward_whole(exchange);
}

/* A swarm's network stays. If its bridge goes, that is made again at its next use. */
Response networks_prune(Exchange *exchange)
{
    Response response = forward_whole(exchange);
    json_auto_t *report = response_json(&response);
    if (!report)
        return response;
    response_clear(&response);
    json_auto_t *networks = swarm_get(exchange, "/networks");
    json_t *deleted = json_array();
    JSON_EACH (name, json_at(report, "NetworksDeleted"))
        if (!bridges_find_by_bridge(networks, json_text(name, "")))
            json_array_append(deleted, name);
    return response_of_json(200, json_pack("{so}", "NetworksDeleted", deleted));
}
