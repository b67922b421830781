/* The Engine API, from a request to its answer, with no socket in between. */
#pragma once

#include "serve/agent/runtime.h"
#include "serve/api/connection.h"
#include "serve/ingress/balancer.h"
#include "serve/store/state.h"

typedef struct {
    State *state;
    Runtime *runtime;
    const Balancer *balancer; /* if NULL, a port is not tried before it is accepted */
} Api;

typedef struct {
    const char *method;
    const char *target; /* the path and the query, as they were sent */
    const char *body;
    size_t body_size;
    const char *registry_auth; /* may be NULL */
} Request;

/* An answer that has to wait for another program. It runs on a thread of its own. */
typedef void AsyncHandler(const Runtime *runtime, const json_t *brief, Client *client);

typedef struct {
    int status;
    const char *type; /* of the body */
    GString *body;

    /* In place of the above. */
    AsyncHandler *late;
    json_t *brief; /* shares nothing with the state */
} Response;

void response_clear(Response *response);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Response, response_clear)

/* Has the manager refuse an ingress port that another program has. */
void api_refuse_taken_ports(Api *api);

/* A write is durable when this returns. */
void api_answer(const Api *api, const Request *request, Response *response);
