/*
 * A private unix socket that leads to a client's server, by that client's way: TLS with its
 * certificates, its proxy, or its SSH login. Other programs and threads then need none of those.
 */
#pragma once

#include "http/client.h"

typedef struct Tunnel Tunnel;

/* `client` must outlive the result. */
Tunnel *tunnel_open(const HttpClient *client, GError **error);

/* Ends the connections that are still open. */
void tunnel_close(Tunnel *tunnel);

const char *tunnel_socket(const Tunnel *tunnel);

/* Call tunnel_accept(), on the client's own thread, whenever this descriptor is readable. */
int tunnel_listener(const Tunnel *tunnel);
void tunnel_accept(Tunnel *tunnel);
