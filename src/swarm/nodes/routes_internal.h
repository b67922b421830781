/*
 * The ways to a node that the swarm itself suggests.
 *
 * Whoever controls a manager can write these, so they say only where to look. They never choose a
 * file, a socket or an ssh option on this machine, and never lower the manager's TLS settings. The
 * exception is a manager on a local socket, which has the rights of root here anyway.
 *
 * A route is JSON like a node's entry in a cluster file, with "name" for messages. One with
 * "refusal" cannot be used, and that says why.
 */
#pragma once

#include "swarm/cluster/machine.h"

/* An array of routes, in the order to try them. */
json_t *routes_to_node(const Engine *manager, const json_t *swarm, const json_t *node);

typedef struct {
    const Engine *manager;
    const DockerSettings *settings;
} RouteOrigin;

/* A MachineAccess.connect for routes, whose data is a RouteOrigin. */
Engine *route_connect(const json_t *route, void *data, GError **error);
