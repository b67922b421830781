/* The routes for containers that name networks. The rest pass through unread. */
#include "serve/gateway/internal.h"

#include <string.h>

#define NETWORK_MODE "HostConfig.NetworkMode"
#define ENDPOINTS "NetworkingConfig.EndpointsConfig"

static void show_swarm_names(const json_t *networks, json_t *container)
{
    const json_t *mode = bridges_find_by_bridge(networks, json_text(container, NETWORK_MODE));
    if (mode)
        json_put(container, NETWORK_MODE, json_incref(json_at(mode, "Name")));

    json_t *shown = json_object();
    JSON_EACH_MEMBER (name, endpoint, json_at(container, "NetworkSettings.Networks")) {
        const json_t *network = bridges_find_by_bridge(networks, name);
        if (network)
            json_put(endpoint, "NetworkID", json_incref(json_at(network, "Id")));
        json_object_set(shown, json_text_or(network, "Name", name), endpoint);
    }
    json_put(container, "NetworkSettings.Networks", shown);
}

/* `response` has a container or a list of them, and is taken over. */
static Response with_swarm_names(const Exchange *exchange, Response response)
{
    json_auto_t *found =
        strstr(response.body->str, "\"" BRIDGE_PREFIX) ? response_json(&response) : NULL;
    if (!found)
        return response;
    json_auto_t *networks = swarm_get(exchange, "/networks");
    json_auto_t *containers = json_is_array(found) ? json_incref(found) : json_pack("[O]", found);
    JSON_EACH (container, containers)
        show_swarm_names(networks, container);
    response_clear(&response);
    return response_of_json(200, json_incref(found));
}

Response containers_get(Exchange *exchange)
{
    return with_swarm_names(exchange, forward_whole(exchange));
}

/* The client's target, with the runtime's names in its filter by network. NULL if it has none. */
static char *translate_filter(const Exchange *exchange)
{
    json_auto_t *filters = target_filters(&exchange->target, NULL);
    json_t *references = json_at(filters, "network");
    if (!references)
        return NULL;
    json_auto_t *networks = swarm_get(exchange, "/networks");
    JSON_EACH (reference, references) {
        const json_t *network = bridges_find_network(networks, json_text(reference, ""));
        g_autofree char *name = network ? bridges_name(network) : NULL;
        if (name)
            json_array_set_new(references, reference_index, json_string(name));
    }
    g_hash_table_insert(exchange->target.query, g_strdup("filters"),
                        json_format(filters, JSON_COMPACT));
    return target_format(&exchange->target);
}

Response containers_list(Exchange *exchange)
{
    g_autofree char *target = translate_filter(exchange);
    return with_swarm_names(exchange, forward_changed(exchange, target, NULL));
}

static bool use_bridges(const Exchange *exchange, json_t *body, Response *refusal)
{
    json_auto_t *networks = swarm_get(exchange, "/networks");
    const json_t *mode = bridges_find_network(networks, json_text(body, NETWORK_MODE));
    if (mode) {
        g_autofree char *name = bridges_name(mode);
        if (!bridges_prepare(exchange, mode, refusal))
            return false;
        json_put(body, NETWORK_MODE, json_string(name));
    }

    json_auto_t *endpoints = json_object();
    JSON_EACH_MEMBER (reference, endpoint, json_at(body, ENDPOINTS)) {
        const json_t *network = bridges_find_network(networks, reference);
        g_autofree char *name = network ? bridges_name(network) : g_strdup(reference);
        if (network && network != mode && !bridges_prepare(exchange, network, refusal))
            return false;
        if (network)
            json_put(endpoint, "NetworkID", NULL);
        json_object_set(endpoints, name, endpoint);
    }
    if (!json_is_blank(endpoints))
        json_put(body, ENDPOINTS, json_incref(endpoints));
    return true;
}

Response containers_create(Exchange *exchange)
{
    json_auto_t *body = exchange_body(exchange);
    Response refusal = {0};
    if (body && !use_bridges(exchange, body, &refusal))
        return refusal;
    if (body)
        runtime_adapt_host_config(exchange->runtime, json_ensure_object(body, "HostConfig"));
    return forward_changed(exchange, NULL, body);
}
