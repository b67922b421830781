/*
 * Reading an HTTP/1 request. The body is a step of its own, since that of a request for the runtime
 * is never held; libevent's server has no such step.
 */
#pragma once

#include "base/units.h"
#include "serve/http/connection.h"
#include "swarm/manager/refusal.h"

#define BODY_LIMIT (4 * MIB)
#define HEADERS_LIMIT (64 * KIB)

typedef struct {
    Connection *connection;
    char *method, *target;
    GPtrArray *headers; /* each a line, as "Name: value" */
    GString *body;      /* NULL until it has been read whole */
    bool is_http_1_0;
    bool keeps_alive; /* another request may follow the response */
} IncomingRequest;

void request_clear(IncomingRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(IncomingRequest, request_clear)

/* Both fail without a refusal if the client stops sending. `request` has only its connection. */
bool request_read_head(IncomingRequest *request, Refusal *refusal);
bool request_read_body(IncomingRequest *request, Refusal *refusal);

/* The value of the first header with this name, or NULL. */
const char *request_header(const IncomingRequest *request, const char *name);

/* The value in one of `headers`, or NULL if that has another name. */
const char *request_header_value(const char *line, const char *name);
