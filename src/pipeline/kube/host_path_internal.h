/*
 * Host volumes. Where a node lacks the path, its runtime makes a directory there. That suits a
 * cache, but hides a missing socket or file, and stays in the way of the real one.
 */
#pragma once

#include <glib.h>

/* The hostPath type that the path's name implies, or NULL if it may be a directory. */
const char *host_path_type(const char *path);

/* If the kubelet's `message` says that such a path is missing on `node`, says so for people. */
char *host_path_explain(const char *message, const char *node);
