/* One ingress port. Private to balancer.c, tcp.c and udp.c. */
#pragma once

#include "serve/ingress/balancer.h"

typedef struct {
    Balancer *balancer;
    char *service_id, *target;
    struct event *event; /* on its socket */
    Timer *rest;         /* TCP: ends a pause in accepting */
    unsigned turn;       /* TCP: counts its connections */
    GHashTable *flows;   /* UDP: by the client's address */
} IngressPort;

struct Balancer {
    Loop *loop;
    json_t *wanted;    /* by service ID, its ingress ports */
    json_t *replicas;  /* by service ID and then by task ID, the targets */
    GHashTable *doors; /* by port_key() */
    json_t *shut;      /* as keys, the wanted ports that could not be opened */
    Timer *retry;
    GHashTable *relays; /* the TCP connections, which outlast their doors */
};

typedef struct {
    const char *task_id;
    int port;
} Replica;

/* Those that take `target` now, the oldest first. They last until the next offer. */
GArray *balancer_replicas(const Balancer *balancer, const char *service_id, const char *target);

/* tcp.c and udp.c: these start to serve a door's socket, and end all that it carries. */
void streams_open(IngressPort *door, int fd);
void streams_close_all(Balancer *balancer);
void datagrams_open(IngressPort *door, int fd);
