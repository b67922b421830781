/*
 * Certificates for the engines' API: an authority, one for each node, and one for their clients.
 *
 *   DIRECTORY/ca.pem, ca-key.pem
 *   DIRECTORY/client/ca.pem, cert.pem, key.pem        for DOCKER_CERT_PATH
 *   DIRECTORY/nodes/NAME/ca.pem, cert.pem, key.pem    for a daemon
 *
 * They are apart from those that a swarm makes for its own traffic.
 */
#pragma once

#include "swarm/cluster/file.h"
#include "swarm/cluster/machine.h"

/*
 * Makes what is missing, and renews what nears expiry or has changed. Appends to `report` an
 * object for each certificate: kind, name, directory, action, expires and perhaps reason.
 */
bool certs_ensure(const ClusterFile *file, json_t *report, GError **error);

/* Where a node's files are kept on this machine. */
char *certs_node_directory(const ClusterFile *file, const char *name);

/*
 * Puts each node's files in place over SSH, once all have been reached. Appends to `report` an
 * object for each node: name and action. No daemon is restarted. In certs_install.c.
 */
bool certs_install(const ClusterFile *file, const MachineAccess *access, json_t *report,
                   Diagnostics *problems);

/* What daemon.json needs in order to use the installed files. In certs_install.c. */
json_t *certs_daemon_settings(const ClusterFile *file);
