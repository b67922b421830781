/* Questions about paths, and removing all that lies below one. */
#pragma once

#include "base/error.h"

/* Whether `path` is `root` or lies below it. Both are absolute, and hold no links. */
bool path_is_within(const char *path, const char *root);

/*
 * Fails unless `path`, with its links followed, lies within `root`, which is absolute and holds no
 * link. A `root` of NULL allows any path.
 */
bool path_check_confined(const char *path, const char *root, GError **error);

/* Removes what it can. It follows no link, and stays on one file system. */
void path_remove_tree(const char *path);
