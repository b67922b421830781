/* The swarm's part of the Engine API, as a function from a request to a response. It uses no
 * socket. */
#pragma once

#include "serve/agent/runtime.h"
#include "serve/http/response.h"
#include "serve/ingress/balancer.h"
#include "serve/store/state.h"

typedef struct {
    State *state;
    Runtime *runtime;
    const Balancer *balancer; /* needed only by port_check_enable() */
} Api;

typedef struct {
    const char *method;
    const char *target; /* the path and the query, as they were sent */
    const char *body;
    size_t body_size;
    const char *registry_auth; /* may be NULL */
} ApiRequest;

/*
 * A handler that has to wait for another program, and so runs on the client's thread. If it has
 * answered with a stream, it returns no status.
 */
typedef Response AsyncHandler(const Runtime *runtime, const void *input, IncomingRequest *request);

typedef struct {
    Response whole;

    /* If set, these replace that. */
    AsyncHandler *async_handler;
    void *input; /* shares no memory with the state or the request */
    GDestroyNotify free_input;
} ApiResponse;

void api_response_clear(ApiResponse *response);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ApiResponse, api_response_clear)

/* A write is durable when this returns. */
void api_handle(const Api *api, const ApiRequest *request, ApiResponse *response);
