/* Making the sockets of berth serve. Each is non-blocking, and -1 on failure. */
#pragma once

#include "base/error.h"
#include "base/units.h"

#include <netinet/in.h>

/* How long to stop accepting connections when there is no descriptor left for one. */
#define ACCEPT_PAUSE (100 * MILLISECOND)

/* The absolute path in "unix://PATH", which was given to `option`. */
char *socket_path_of(const char *option, const char *address, GError **error);

int socket_connect(const char *path, GError **error);

/* Whether a program listens at the path. */
bool socket_is_listening(const char *path, GError **error);

/* The process that listens at the path, or 0 if there is none or it cannot be seen from here. */
pid_t socket_find_listener(const char *path);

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

/* To a port of 127.0.0.1. A SOCK_STREAM is not connected until it becomes writable. */
int socket_connect_loopback(int type, int port);

void socket_set_option(int fd, int level, int name, int value);
