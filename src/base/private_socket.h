/* Unix sockets that only this user can reach. */
#pragma once

#include "base/error.h"

/* A new directory of mode 0700, with a path that leaves room for a socket's name. */
char *private_socket_directory(GError **error);

/* A listening descriptor that does not block, or -1. */
int private_socket_listen(const char *path, GError **error);
