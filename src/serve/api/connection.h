/*
 * A client's connection, used by a background job for one response and then closed.
 *
 * Writes block, so a slow client delays only its own job.
 */
#pragma once

#include "base/cancel.h"
#include "base/json.h"

typedef struct {
    int fd;
    const Cancel *closing; /* the server's */
    bool closed;
} Connection;

/* The body of an error response. */
json_t *connection_error_body(const char *message);

/* Sends a whole response. Takes over `body`. */
void connection_reply(Connection *connection, int status, json_t *body);

/* Sends a chunked response with the status 200. */
void connection_begin(Connection *connection, const char *type);
void connection_send(Connection *connection, const GString *piece);
void connection_end(Connection *connection);

/* Whether the client has disconnected, or the server is closing. */
bool connection_is_closed(Connection *connection);
