/*
 * Reaching a node's own engine.
 *
 * The ways, in order: the manager's connection, if it is that node; the cluster file; the note that
 * `berth cluster` left in the swarm; and, if the manager is reached by SSH, the node's address by
 * SSH. An engine counts only if it has the node's ID.
 */
#pragma once

#include "docker/client.h"

typedef struct NodeEngines NodeEngines;

typedef struct {
    const char *path; /* of a cluster file; NULL for none */

    /* For a file that is not trusted: it gets only these variables, and no file outside `root`. */
    const char *root;
    char *const *variables;
} ClusterSource;

/* The arguments must outlive the result. Nothing is sent yet. */
NodeEngines *node_engines_new(Engine *manager, const DockerSettings *settings,
                              ClusterSource cluster_file);
void node_engines_free(NodeEngines *engines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NodeEngines, node_engines_free)

/*
 * Connects to all of `nodes`, an array as the engine lists them, at once. Each is tried only once.
 * While it waits for them, the manager's requests and its tick stand still.
 */
void node_engines_connect(NodeEngines *engines, const json_t *nodes);

/* The result belongs to `engines`, and may be the manager's. The error names each way tried. */
Engine *node_engine(NodeEngines *engines, const json_t *node, GError **error);
