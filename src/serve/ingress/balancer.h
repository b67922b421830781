/*
 * Ingress ports. TCP connections go round-robin to a service's healthy replicas; UDP goes to one.
 *
 * A replica is reached at a port of 127.0.0.1 that the runtime has published for it, because a
 * rootless container's own address cannot be reached from outside.
 */
#pragma once

#include "base/json.h"
#include "serve/loop/loop.h"

typedef struct Balancer Balancer;

/* The most TCP connections of all ports together, and the most UDP clients. */
enum { MAX_INGRESS_CLIENTS = 4096 };

/* It takes fewer clients if they would need more than `descriptors`. */
Balancer *balancer_new(Loop *loop, size_t descriptors);
void balancer_free(Balancer *balancer);

/* Makes a service's ingress ports those of `ports`, an Endpoint's list or NULL. */
void balancer_publish(Balancer *balancer, const char *service_id, const json_t *ports);

/* Fails if another program has the port. */
bool balancer_can_publish(const Balancer *balancer, const json_t *port, GError **error);

/* `targets` is as in {"80/tcp": 40123}. With NULL, the task gets no new connections. */
void balancer_set_replica(Balancer *balancer, const char *service_id, const char *task_id,
                          json_t *targets);

/* Whether a TCP connection to the task is still open. */
bool balancer_has_connections(const Balancer *balancer, const char *task_id);

/* "80/tcp", for an entry of an Endpoint's list. */
char *balancer_target_key(const json_t *port);
