/* The gateway's handlers, and how they reach the swarm and the runtime. Each may block. */
#pragma once

#include "serve/gateway/gateway.h"
#include "serve/http/target.h"

/* How soon a handler that waits for events sees that its client has gone. */
#define EVENT_POLL_INTERVAL (200 * MILLISECOND)

typedef struct {
    const Gateway *gateway;
    Runtime *runtime;
    IncomingRequest *request;
    RequestTarget target;
    const char *reference; /* what the route's "*" stands for */
} Exchange;

/* A handler that has answered by itself returns no status. */
typedef Response GatewayHandler(Exchange *exchange);

/* swarm.c */

/* Sends the client's own request. */
GatewayHandler swarm_pass;

/* NULL on any failure. */
json_t *swarm_get(const Exchange *exchange, const char *path);

/* The name of the network with this ID, or NULL. */
json_t *swarm_network_name(const Exchange *exchange, const char *id);

/* forward.c */

/* The start of a target in Podman's own API, which has versions of its own. */
#define PODMAN_API "/v4.0.0/libpod"

/* Joins the client to the runtime for the rest of its connection. The body has not been read. */
GatewayHandler forward_streaming;

/* The client's own request, for a handler that needs the whole answer. */
GatewayHandler forward_whole;

/* The same with another path and query, or another body. NULL keeps the client's. */
Response forward_changed(const Exchange *exchange, const char *target, const json_t *body);

/* A request of the handler's own. NULL on any failure. */
G_GNUC_PRINTF(2, 3) json_t *forward_get(const Exchange *exchange, const char *target, ...);

/* The client's body, or NULL if it is not a JSON object. */
json_t *exchange_body(const Exchange *exchange);

/* bridges.c: from the swarm's networks to the runtime's and back */

/* The one of `networks`, as the API lists them, that has this name, ID or short ID; or NULL. */
const json_t *bridges_find_network(const json_t *networks, const char *reference);

/* The one of `networks` that the runtime knows by this name, or NULL. */
const json_t *bridges_find_by_bridge(const json_t *networks, const char *name);

/* What the runtime calls a network. */
char *bridges_name(const json_t *network);

/* Readies a network for a container that is not a task. If it cannot, it sets `refusal`. */
bool bridges_prepare(const Exchange *exchange, const json_t *network, Response *refusal);

/* containers.c, wait.c, networks.c, events.c and info.c */
GatewayHandler containers_list, containers_get, containers_create, containers_wait;
GatewayHandler networks_list, networks_get, networks_add, networks_remove, networks_connect,
    networks_disconnect, networks_prune;
GatewayHandler events_stream, info_get;
