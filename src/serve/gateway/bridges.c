/* Clients know a swarm's network by its name, and the runtime knows its bridge by another. */
#include "serve/gateway/internal.h"

#include <string.h>

/* As Docker's client prints one. Anything shorter may be the name of a local network. */
enum { SHORT_ID = 12 };

const json_t *bridges_find_network(const json_t *networks, const char *reference)
{
    JSON_EACH (network, networks)
        if (json_text_is(network, "Name", reference) ||
            (strlen(reference) >= SHORT_ID &&
             g_str_has_prefix(json_text(network, "Id"), reference)))
            return network;
    return NULL;
}

const json_t *bridges_find_by_bridge(const json_t *networks, const char *name)
{
    JSON_EACH (network, networks)
        if (json_text_is(network, "Id", runtime_network_id(name)))
            return network;
    return NULL;
}

/* The others are "bridge", "host" and "none", which every runtime has. */
static bool is_swarm_scoped(const json_t *network)
{
    return json_text_is(network, "Scope", "swarm");
}

char *bridges_name(const json_t *network)
{
    return is_swarm_scoped(network) ? runtime_network_name(json_text(network, "Id"))
                                    : g_strdup(json_text(network, "Name"));
}

bool bridges_prepare(const Exchange *exchange, const json_t *network, Response *refusal)
{
    if (!is_swarm_scoped(network))
        return true;
    if (!json_flag(network, "Attachable")) {
        *refusal = response_of_error(REFUSED_FORBIDDEN,
                                     "network %s not manually attachable: only services can use it",
                                     json_text(network, "Name"));
        return false;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(Engine) engine = runtime_connect(exchange->runtime, RUNTIME_TIMEOUT,
                                               &exchange->gateway->loop->closing, &error);
    if (engine && runtime_ensure_network(exchange->runtime, engine, json_text(network, "Id"),
                                         network, &error))
        return true;
    *refusal = response_of_error(REFUSED_OTHER, "%s", error->message);
    return false;
}
