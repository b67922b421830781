/* Replacing a file so that a reader, even after a crash, sees all of it or none. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A finished file has this name for a moment. So one writer at a time may work in a directory. */
#define ATOMIC_STAGING_NAME ".berth-staging"

/*
 * Writes `name` in the open `directory`, and follows no link. A file that is there passes on its
 * permissions and, where that is allowed, its owner; only whether it can be run is set anew.
 * Returns 0 or an errno value.
 */
int atomic_write(int directory, const char *name, GBytes *data, bool executable);
