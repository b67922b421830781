/* The routes for containers that name networks. The rest pass through unread. */
#include "serve/gateway/internal.h"

#include <string.h>

#define NETWORK_MODE "HostConfig.NetworkMode"
#define ENDPOINTS "NetworkingConfig.EndpointsConfig"
#define NETWORK_ID "\"NetworkID\":"

static bool ends_with(const GString *text, const char *suffix)
{
    return g_str_has_suffix(text->str + text->len - MIN(text->len, strlen(suffix)), suffix);
}

/* Copies `text` up to `start`, and then `value`. Returns what follows the string at `start`. */
static const char *replace_string(GString *out, const char *text, const char *start,
                                  const json_t *value)
{
    g_autofree char *quoted = json_format(value, JSON_COMPACT);
    g_string_append(g_string_append_len(out, text, start - text), quoted);
    const char *end = strchrnul(start + 1, '"');
    return end + !!*end;
}

/* `known` keeps the answers, by ID. */
static const json_t *find_name(const Exchange *exchange, json_t *known, const char *id)
{
    if (!json_object_get(known, id))
        json_object_set_new(known, id, swarm_network_name(exchange, id) ?: json_null());
    const json_t *name = json_object_get(known, id);
    return json_is_string(name) ? name : NULL;
}

/*
 * `response` has a container or a list of them, and is taken over. A bridge's name is a
 * NetworkMode, or the key of an endpoint. It is replaced in the text, since parsing and formatting
 * a long list would take longer than the rest of the request.
 */
static Response with_swarm_names(const Exchange *exchange, Response response)
{
    json_auto_t *known = json_object();
    GString *out = g_string_sized_new(response.body->len);
    const char *text = response.body->str;
    for (const char *start; (start = strstr(text, "\"" BRIDGE_PREFIX));) {
        const char *end = strchrnul(start + 1, '"');
        g_autofree char *bridge = g_strndup(start + 1, (size_t)(end - start - 1));
        g_string_append_len(out, text, start - text);
        bool is_key = g_str_has_prefix(end, "\":{");
        const json_t *name = is_key || ends_with(out, "\"NetworkMode\":")
                                 ? find_name(exchange, known, runtime_network_id(bridge))
                                 : NULL;
        if (!name) {
            g_string_append_len(out, start, end - start);
            text = end;
            continue;
        }
        text = replace_string(out, start, start, name);
        const char *member = is_key ? strstr(text, NETWORK_ID "\"") : NULL;
        json_auto_t *id = json_string(runtime_network_id(bridge));
        if (member)
            text = replace_string(out, text, member + strlen(NETWORK_ID), id);
    }
    g_string_append(out, text);
    g_string_free(response.body, TRUE);
    return (Response){response.status, out};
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
