/*
 * A cluster file: the machines, their roles, and the swarm's settings.
 *
 * The model is JSON with the file's own keys, checked and in one spelling. What the file leaves
 * out is absent from the model, and is left alone in the swarm.
 */
#pragma once

#include "base/origins.h"

typedef struct {
    json_t *model;
    Origins *origins;
} ClusterFile;

/* `path` may be "-". NULL after any error. */
ClusterFile *cluster_file_load(const char *path, char *const *environment,
                               Diagnostics *diagnostics);
void cluster_file_free(ClusterFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClusterFile, cluster_file_free)

/* Where `path` stands within `part` of the model. NOWHERE if `part` is NULL. */
Position cluster_file_position(const ClusterFile *file, const json_t *part, const char *path);
