/* HTTP on the server's socket. No client can block another, or use unlimited memory. */
#pragma once

#include "serve/api/api.h"

#define BODY_LIMIT (4 * MIB)
#define HEADERS_LIMIT (64 * KIB)

typedef struct Listener Listener;

Listener *listener_new(Loop *loop, const Api *api, const char *path, GError **error);

/* Removes the socket. */
void listener_free(Listener *listener);
