/*
 * A cluster file: the machines, their roles, and the swarm's settings.
 *
 * The model is JSON with the file's own keys, checked and in one spelling. What the file leaves
 * out is absent from the model, and is left alone in the swarm.
 *
 * A model that is built in code may also have these, which no file can:
 *
 *   partial             it lists some of the nodes, and the others are never surplus
 *   nodes.NAME.as_is    the machine is only a way to the swarm, and is never changed
 *   nodes.NAME.id       the node's ID, whatever its engine says now
 *   nodes.NAME.made_by  who has it join, for the roster
 *   nodes.NAME.starts   if only its availability is set: by service, the tasks that this starts
 */
#pragma once

#include "document/origins.h"

typedef struct {
    json_t *model;
    Origins *origins;
} ClusterFile;

/* `path` may be "-". NULL after any error. */
ClusterFile *cluster_file_load(const char *path, char *const *environment,
                               Diagnostics *diagnostics);
void cluster_file_free(ClusterFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClusterFile, cluster_file_free)

/* Refuses what would run a command on this machine, or read a file outside `root`. */
void cluster_file_check_confined(const ClusterFile *file, const char *root,
                                 Diagnostics *diagnostics);

/* Where `path` stands within `part` of the model. NOWHERE if `part` is NULL. */
Position cluster_file_position(const ClusterFile *file, const json_t *part, const char *path);

/* Whether the address pools and the subnet size go together. */
void cluster_file_check_pools(const ClusterFile *file, Diagnostics *diagnostics);
