#include "serve/gateway/internal.h"

/* For a client that neither sends nor reads. Streams have no such limit. */
#define IDLE_TIMEOUT (5 * MINUTE)

typedef struct {
    const char *method;  /* NULL for any */
    const char *pattern; /* "*" is a reference */
    GatewayHandler *handler;
    bool streams_body; /* otherwise it is read before the handler is called */
} Route;

/* The first match is used. */
static const Route routes[] = {
    {"GET", "/info", info_get},
    {"GET", "/events", events_stream},
    {"GET", "/containers/json", containers_list},
    {"GET", "/containers/*/json", containers_get},
    {"POST", "/containers/create", containers_create},
    {"POST", "/containers/*/wait", containers_wait, true},
    {"GET", "/networks", networks_list},
    {"GET", "/networks/", networks_list},
    {"GET", "/networks/*", networks_get},
    {"POST", "/networks/create", networks_add},
    {"POST", "/networks/prune", networks_prune},
    {"POST", "/networks/*/connect", networks_connect},
    {"POST", "/networks/*/disconnect", networks_disconnect},
    {"DELETE", "/networks/*", networks_remove},
    {NULL, "/auth", forward_streaming, true},
    {NULL, "/build", forward_streaming, true},
    {NULL, "/build/*", forward_streaming, true},
    {NULL, "/commit", forward_streaming, true},
    {NULL, "/containers/*", forward_streaming, true},
    {NULL, "/exec/*", forward_streaming, true},
    {NULL, "/grpc", forward_streaming, true},
    {NULL, "/images/*", forward_streaming, true},
    {NULL, "/plugins", forward_streaming, true},
    {NULL, "/plugins/*", forward_streaming, true},
    {NULL, "/session", forward_streaming, true},
    {NULL, "/system/*", forward_streaming, true},
    {NULL, "/volumes", forward_streaming, true},
    {NULL, "/volumes/*", forward_streaming, true},
};

static const Route *find_route(const char *method, const char *path, char **reference)
{
    static const Route to_swarm = {.handler = swarm_pass};
    for (const Route *route = routes; route < routes + G_N_ELEMENTS(routes); route++)
        if ((!route->method || g_str_equal(route->method, method)) &&
            (*reference = target_match(route->pattern, path)))
            return route;
    return &to_swarm;
}

/* With no status if there is nobody left to tell. */
static Response refused(const Refusal *refusal)
{
    return refusal->message ? response_of_error((int)refusal->status, "%s", refusal->message)
                            : (Response){0};
}

static Response answer(const Gateway *gateway, IncomingRequest *request)
{
    g_auto(Refusal) refusal = {0};
    g_auto(RequestTarget) target = {0};
    if (!request_read_head(request, &refusal) || !target_parse(request->target, &target, &refusal))
        return refused(&refusal);
    g_autofree char *reference = NULL;
    const Route *route = find_route(request->method, target.path, &reference);
    if (!route->streams_body && !request_read_body(request, &refusal))
        return refused(&refusal);
    return route->handler(&(Exchange){gateway, gateway->api->runtime, request, target, reference});
}

void gateway_serve(const Gateway *gateway, int fd)
{
    g_auto(Connection) client = connection_open(gateway->loop, fd, IDLE_TIMEOUT);
    for (bool more = true; more;) {
        g_auto(IncomingRequest) request = {&client};
        Response response = answer(gateway, &request);
        if (response.status)
            response_send(&request, response);
        more = request.keeps_alive && !client.closed;
    }
}

json_t *exchange_body(const Exchange *exchange)
{
    const GString *text = exchange->request->body;
    json_auto_t *body = json_loadb(text->str, text->len, 0, NULL);
    return json_is_object(body) ? g_steal_pointer(&body) : NULL;
}
