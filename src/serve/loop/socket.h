/* Making the sockets that berth serve listens on. Each is non-blocking, and -1 on failure. */
#pragma once

#include "base/error.h"
#include "base/units.h"

#include <netinet/in.h>

/* How long to stop accepting connections when there is no descriptor left for one. */
#define ACCEPT_PAUSE (100 * MILLISECOND)

/* The absolute path in "unix://PATH", which was given to `option`. */
char *socket_path_of(const char *option, const char *address, GError **error);

/* Whether a program listens at the path. */
bool socket_is_listening(const char *path, GError **error);

bool socket_check_length(const char *path, GError **error);

/* A Unix socket that only its owner can use. It replaces one that a crash has left. */
int socket_listen_private(const char *path, GError **error);

/* A port on all of the machine's addresses. `type` is SOCK_STREAM or SOCK_DGRAM. */
int socket_publish(int type, int port, GError **error);

/*
 * The next connection, or -1. With no descriptor left, `exhausted` is set: the caller must then
 * stop listening for a while, or it would retry without a pause.
 */
int socket_accept(int listener, bool *exhausted);

struct sockaddr_in socket_loopback(int port);
