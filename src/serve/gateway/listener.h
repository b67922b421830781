/* The server's socket. Each client has a thread, so none can block another. */
#pragma once

#include "serve/gateway/gateway.h"

enum { MAX_API_CLIENTS = 1024 };

typedef struct Listener Listener;

Listener *listener_new(const Gateway *gateway, const char *path, GError **error);

/* Removes the socket. */
void listener_free(Listener *listener);
