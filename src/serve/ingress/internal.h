/* What balancer.c, tcp.c and udp.c share. */
#pragma once

#include "serve/ingress/balancer.h"
#include "serve/loop/timer.h"

typedef struct {
    Balancer *balancer;
    char *service_id, *target;
    struct event *event;  /* on its socket */
    Timer *accept_timer;  /* TCP: ends a pause in accepting */
    unsigned round_robin; /* TCP: counts its connections */
    GHashTable *flows;    /* UDP: by the client's address */
} IngressPort;

struct Balancer {
    Loop *loop;
    json_t *wanted;    /* by service ID, its ingress ports */
    json_t *replicas;  /* by service ID and then by task ID, the targets */
    GHashTable *ports; /* by port_key() */
    json_t *unbound;   /* as keys, the wanted ports that could not be opened */
    Timer *retry;
    GHashTable *relays; /* the TCP connections, which stay open if their port is closed */
    unsigned flows;     /* the UDP clients of all ports */
    unsigned max_clients;
    int64_t next_warning; /* the earliest time for another, about that limit */
};

typedef struct {
    const char *task_id;
    int port;
} Replica;

/* The replicas that serve `target`, oldest first. Valid until balancer_set_replica(). */
GArray *balancer_replicas(const Balancer *balancer, const char *service_id, const char *target);

/* Whether there is room for one more than `count` clients. It warns now and then if not. */
bool balancer_has_room(Balancer *balancer, unsigned count, const char *protocol);

/* In tcp.c and udp.c. The port takes over `fd`. */
void tcp_listen(IngressPort *ingress, int fd);
void tcp_close_all(Balancer *balancer);
bool tcp_has_connections(const Balancer *balancer, const char *task_id);
void udp_listen(IngressPort *ingress, int fd);
