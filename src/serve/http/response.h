/* Answering a request, whole or as a stream. */
#pragma once

#include "base/json.h"
#include "serve/http/request.h"

#define REFUSED_UNAVAILABLE ((RefusalClass)503)

typedef struct {
    int status;
    GString *body;
    const char *type;    /* NULL for JSON */
    const char *headers; /* more of them, each ending in CR LF; may be NULL */
} Response;

void response_clear(Response *response);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Response, response_clear)

/* Takes over `body`. */
Response response_of_json(int status, json_t *body);

G_GNUC_PRINTF(2, 3) Response response_of_error(int status, const char *format, ...);

/* The body of a successful response, or NULL. */
json_t *response_json(const Response *response);

/* Takes over `response`. */
void response_send(const IncomingRequest *request, Response response);

/* A stream has the status 200 and no time limit, and the connection ends with it. */
void response_begin_stream(IncomingRequest *request, const char *type);
void response_stream(const IncomingRequest *request, const GString *piece);
void response_stream_json(const IncomingRequest *request, json_t *line); /* takes it over */
void response_end_stream(const IncomingRequest *request);
