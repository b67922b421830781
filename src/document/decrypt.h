/*
 * Files that are encrypted with sops or age. Those programs do the work, with the user's own keys,
 * and what they give back stays in memory.
 */
#pragma once

#include "base/error.h"

/* Goes by content, whatever the file is called. */
bool decrypt_is_needed(GBytes *content);

/* `content` is that of the file at `path`, which must be absolute. */
GBytes *decrypt_file(const char *path, GBytes *content, GError **error);
