/* Requests for the swarm's own API, which runs on the loop's thread. */
#include "serve/gateway/internal.h"

typedef struct {
    const Gateway *gateway;
    ApiRequest request;
    ApiResponse *response;
} SwarmCall;

static void handle(void *data)
{
    SwarmCall *call = data;
    if (cancel_requested(&call->gateway->loop->closing))
        call->response->whole = response_of_error(REFUSED_UNAVAILABLE, "berth serve is stopping");
    else
        api_handle(call->gateway->api, &call->request, call->response);
}

static void ask(const Gateway *gateway, ApiRequest request, ApiResponse *response)
{
    loop_call(gateway->loop, handle, &(SwarmCall){gateway, request, response});
}

Response swarm_pass(Exchange *exchange)
{
    IncomingRequest *request = exchange->request;
    g_auto(ApiResponse) response = {0};
    ask(exchange->gateway,
        (ApiRequest){request->method, request->target, request->body->str, request->body->len,
                     request_header(request, "X-Registry-Auth")},
        &response);
    if (response.async_handler)
        return response.async_handler(exchange->runtime, response.input, request);
    Response whole = response.whole;
    response.whole.body = NULL;
    return whole;
}

json_t *swarm_get(const Exchange *exchange, const char *path)
{
    g_auto(ApiResponse) response = {0};
    ask(exchange->gateway, (ApiRequest){"GET", path}, &response);
    return response_json(&response.whole);
}

typedef struct {
    const State *state;
    const char *id;
    json_t *name;
} NameQuery;

static void find_name(void *data)
{
    NameQuery *query = data;
    const json_t *network = manager_find(query->state->manager, KIND_NETWORK, query->id, NULL);
    if (network && g_str_equal(object_id(network), query->id))
        query->name = json_string(object_name(network));
}

json_t *swarm_network_name(const Exchange *exchange, const char *id)
{
    NameQuery query = {exchange->gateway->api->state, id};
    loop_call(exchange->gateway->loop, find_name, &query);
    return query.name;
}
