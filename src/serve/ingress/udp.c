/* UDP through an ingress port, to the oldest healthy replica. Each client has a socket to it. */
#include "serve/ingress/port.h"

#include "serve/loop/sockets.h"

#include <unistd.h>

#define FLOW_LIFETIME MINUTE

enum { MOST_FLOWS = 4096, LARGEST_DATAGRAM = 65535 };

/* Who sent a datagram, and to which of the machine's addresses. A reply swaps the two. */
typedef struct {
    struct sockaddr_in6 from;
    socklen_t from_size;
    _Alignas(struct cmsghdr) char to[CMSG_SPACE(sizeof(struct in6_pktinfo))];
    size_t to_size;
} Envelope;

typedef struct {
    IngressPort *door;
    GBytes *key;
    Envelope envelope;
    int port;            /* the replica's */
    struct event *event; /* on the socket to it */
} Flow;

static void flow_free(void *data)
{
    Flow *flow = data;
    int fd = event_get_fd(flow->event);
    event_free(flow->event);
    close(fd);
    g_bytes_unref(flow->key);
    g_free(flow);
}

static struct msghdr message_in(Envelope *envelope, struct iovec *content)
{
    return (struct msghdr){.msg_name = &envelope->from,
                           .msg_namelen = envelope->from_size,
                           .msg_iov = content,
                           .msg_iovlen = 1,
                           .msg_control = envelope->to,
                           .msg_controllen = envelope->to_size};
}

static void on_reply(int fd, short what, void *data)
{
    Flow *flow = data;
    if (what & EV_TIMEOUT) {
        g_hash_table_remove(flow->door->flows, flow->key);
        return;
    }
    char bytes[LARGEST_DATAGRAM];
    ssize_t size = recv(fd, bytes, sizeof bytes, 0);
    struct iovec content = {bytes, (size_t)size};
    const struct msghdr message = message_in(&flow->envelope, &content);
    if (size >= 0)
        sendmsg(event_get_fd(flow->door->event), &message, 0);
}

static Flow *flow_new(IngressPort *door, GBytes *key, int port)
{
    const struct sockaddr_in address = socket_loopback(port);
    int fd = g_hash_table_size(door->flows) < MOST_FLOWS
                 ? socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)
                 : -1;
    if (fd < 0)
        return NULL;
    if (connect(fd, (const struct sockaddr *)&address, sizeof address) != 0) {
        close(fd);
        return NULL;
    }
    Flow *flow = g_new(Flow, 1);
    *flow = (Flow){door, g_bytes_ref(key), .port = port};
    flow->event = event_new(door->balancer->loop->base, fd, EV_READ | EV_PERSIST, on_reply, flow);
    g_hash_table_replace(door->flows, flow->key, flow);
    return flow;
}

static void on_datagram(int fd, G_GNUC_UNUSED short what, void *data)
{
    IngressPort *door = data;
    char bytes[LARGEST_DATAGRAM];
    struct iovec content = {bytes, sizeof bytes};
    Envelope envelope = {.from_size = sizeof envelope.from, .to_size = sizeof envelope.to};
    struct msghdr message = message_in(&envelope, &content);
    ssize_t size = recvmsg(fd, &message, 0);
    g_autoptr(GArray) replicas = balancer_replicas(door->balancer, door->service_id, door->target);
    if (size < 0 || !replicas->len)
        return;
    envelope.from_size = message.msg_namelen;
    envelope.to_size = message.msg_controllen;

    int port = g_array_index(replicas, Replica, 0).port;
    g_autoptr(GBytes) key = g_bytes_new(&envelope.from, envelope.from_size);
    Flow *flow = g_hash_table_lookup(door->flows, key);
    if (!flow || flow->port != port)
        flow = flow_new(door, key, port);
    if (!flow)
        return;
    const struct timeval lifetime = loop_span(FLOW_LIFETIME);
    flow->envelope = envelope;
    event_add(flow->event, &lifetime);
    send(event_get_fd(flow->event), bytes, (size_t)size, 0);
}

void datagrams_open(IngressPort *door, int fd)
{
    door->flows = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, NULL, flow_free);
    door->event =
        event_new(door->balancer->loop->base, fd, EV_READ | EV_PERSIST, on_datagram, door);
    event_add(door->event, NULL);
}
