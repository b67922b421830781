/*
 * TCP through an ingress port.
 *
 * Bytes leave the sender's socket only once the receiver's has taken them. So a connection has no
 * buffer here, and a client that does not read costs this process no memory.
 */
#include "serve/ingress/internal.h"

#include "serve/loop/socket.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <unistd.h>

#define CONNECT_TIMEOUT (5 * SECOND)

/* The most that is copied at a time, and about the most that waits in the kernel to be sent. */
enum { PIECE_SIZE = 64 * KIB, UNSENT_LIMIT = 128 * KIB };

typedef struct Relay Relay;

/* Each ends separately, as a client may finish sending long before its answer comes. */
typedef struct {
    Relay *relay;
    int from, to;
    struct event *event; /* waits for one of the two; NULL once the direction has ended */
} Direction;

struct Relay {
    Balancer *balancer;
    Direction request, response;
    char *service_id, *target, *task_id;
    unsigned round_robin, attempts;
};

static void relay_free(Relay *relay)
{
    g_hash_table_remove(relay->balancer->relays, relay);
    g_clear_pointer(&relay->request.event, event_free);
    g_clear_pointer(&relay->response.event, event_free);
    close(relay->request.from);
    if (relay->request.to >= 0)
        close(relay->request.to);
    g_free(relay->service_id);
    g_free(relay->target);
    g_free(relay->task_id);
    g_free(relay);
}

static void end_direction(Direction *direction)
{
    shutdown(direction->to, SHUT_WR);
    g_clear_pointer(&direction->event, event_free);
    if (!direction->relay->request.event && !direction->relay->response.event)
        relay_free(direction->relay);
}

static void copy(int fd, short what, void *data);

static void wait_for(Direction *direction, short what)
{
    if (direction->event && (event_get_events(direction->event) & what))
        return;
    g_clear_pointer(&direction->event, event_free);
    direction->event = event_new(direction->relay->balancer->loop->base,
                                 what == EV_READ ? direction->from : direction->to,
                                 (short)(what | EV_PERSIST), copy, direction);
    event_add(direction->event, NULL);
}

static void copy(G_GNUC_UNUSED int fd, G_GNUC_UNUSED short what, void *data)
{
    Direction *direction = data;
    char piece[PIECE_SIZE];
    ssize_t size = recv(direction->from, piece, sizeof piece, MSG_PEEK);
    ssize_t sent = size > 0 ? send(direction->to, piece, (size_t)size, MSG_NOSIGNAL) : -1;
    if (sent > 0)
        recv(direction->from, piece, (size_t)sent, MSG_TRUNC); /* drops them without a copy */

    if (sent >= 0 || (size && errno == EAGAIN))
        wait_for(direction, sent < size ? EV_WRITE : EV_READ);
    else if (size < 0)
        relay_free(direction->relay); /* it was reset, so nothing can be sent to it either */
    else
        end_direction(direction);
}

static void start_direction(Direction *direction)
{
    socket_set_option(direction->to, IPPROTO_TCP, TCP_NODELAY, true);
    socket_set_option(direction->to, IPPROTO_TCP, TCP_NOTSENT_LOWAT, UNSENT_LIMIT);
    socket_set_option(direction->to, SOL_SOCKET, SO_KEEPALIVE, true);
    wait_for(direction, EV_READ);
}

static void connect_next(Relay *relay);

static void on_connect(int fd, short what, void *data)
{
    Relay *relay = data;
    int failure = 0;
    socklen_t size = sizeof failure;
    g_clear_pointer(&relay->request.event, event_free);
    if ((what & EV_TIMEOUT) || getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &size) || failure) {
        close(fd);
        relay->request.to = -1;
        connect_next(relay);
        return;
    }
    relay->response = (Direction){relay, fd, relay->request.from};
    start_direction(&relay->request);
    start_direction(&relay->response);
}

/* Nothing has been read from the client yet, so it is safe to try another replica. */
static void connect_next(Relay *relay)
{
    g_autoptr(GArray) replicas =
        balancer_replicas(relay->balancer, relay->service_id, relay->target);
    while (relay->attempts < replicas->len) {
        const Replica *replica = &g_array_index(
            replicas, Replica, (relay->round_robin + relay->attempts++) % replicas->len);
        int fd = socket_connect_loopback(SOCK_STREAM, replica->port);
        if (fd < 0)
            continue;
        g_free(relay->task_id);
        relay->task_id = g_strdup(replica->task_id);
        const struct timeval timeout = loop_timeval(CONNECT_TIMEOUT);
        relay->request.to = fd;
        relay->request.event =
            event_new(relay->balancer->loop->base, fd, EV_WRITE, on_connect, relay);
        event_add(relay->request.event, &timeout);
        return;
    }
    relay_free(relay);
}

/* At the limit, clients wait in the kernel's queue. */
static void on_accept(int listener, G_GNUC_UNUSED short what, void *data)
{
    IngressPort *ingress = data;
    Balancer *balancer = ingress->balancer;
    bool exhausted = !balancer_has_room(balancer, g_hash_table_size(balancer->relays), "TCP");
    int fd = exhausted ? -1 : socket_accept(listener, &exhausted);
    if (exhausted) {
        event_del(ingress->event);
        timer_set(ingress->accept_timer, ACCEPT_PAUSE);
    }
    if (fd < 0)
        return;
    Relay *relay = g_new(Relay, 1);
    *relay = (Relay){
        .balancer = balancer,
        .request = {relay, fd, -1},
        .service_id = g_strdup(ingress->service_id),
        .target = g_strdup(ingress->target),
        .round_robin = ingress->round_robin++,
    };
    g_hash_table_add(balancer->relays, relay);
    connect_next(relay);
}

static void listen_again(void *data)
{
    const IngressPort *ingress = data;
    event_add(ingress->event, NULL);
}

void tcp_listen(IngressPort *ingress, int fd)
{
    ingress->event =
        event_new(ingress->balancer->loop->base, fd, EV_READ | EV_PERSIST, on_accept, ingress);
    ingress->accept_timer = timer_new(ingress->balancer->loop, listen_again, ingress);
    listen_again(ingress);
}

void tcp_close_all(Balancer *balancer)
{
    g_autoptr(GList) relays = g_hash_table_get_keys(balancer->relays);
    for (const GList *link = relays; link; link = link->next)
        relay_free(link->data);
}

static gboolean goes_to(void *relay, G_GNUC_UNUSED void *value, void *task_id)
{
    return g_str_equal(((const Relay *)relay)->task_id, task_id);
}

bool tcp_has_connections(const Balancer *balancer, const char *task_id)
{
    return g_hash_table_find(balancer->relays, goes_to, (char *)task_id);
}
