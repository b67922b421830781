/*
 * A client's connection, lent to an errand for one answer. It is closed after that.
 *
 * Writes wait for the client, so one that reads slowly holds up its own errand and nothing else.
 */
#pragma once

#include "base/cancel.h"
#include "base/json.h"

typedef struct {
    int fd;
    const Cancel *closing; /* the server's */
    bool gone;
} Client;

/* The body of a refusal. */
json_t *client_error(const char *message);

/* A whole answer. Takes over `body`. */
void client_answer(Client *client, int status, json_t *body);

/* An answer in pieces, with the status 200. */
void client_begin(Client *client, const char *type);
void client_send(Client *client, const GString *piece);
void client_end(Client *client);

/* Whether it has hung up, or the server is closing. */
bool client_is_gone(Client *client);
