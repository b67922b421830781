/* Where the monitor listens, and by which names it may be asked for. */
#pragma once

#include "base/error.h"

/* A listening socket, or -1. `url` is set to where it is. */
int address_listen(const char *address, char **url, GError **error);

/* localhost, the host of `address`, and `allowed`, which may be NULL. */
char **host_names(const char *address, char *const *allowed, GError **error);

/* `header` is a request's Host, or NULL. Its port plays no part. */
bool host_is_allowed(const char *header, char *const *names);
