/* TCP through an ingress port. Bytes are copied unchanged, no faster than the receiver reads. */
#include "serve/ingress/internal.h"

#include "serve/loop/socket.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <netinet/tcp.h>

#define CONNECT_TIMEOUT (5 * SECOND)
#define BUFFER_LIMIT ((size_t)(256 * KIB))

typedef struct Relay Relay;

typedef struct End {
    Relay *relay;
    struct End *peer;
    struct bufferevent *stream;
    bool read_closed;  /* nothing more comes from it */
    bool write_closed; /* nothing more goes to it */
} End;

struct Relay {
    Balancer *balancer;
    End client, replica;
    char *service_id, *target, *task_id;
    unsigned round_robin, attempts;
};

static void relay_free(Relay *relay)
{
    g_hash_table_remove(relay->balancer->relays, relay);
    bufferevent_free(relay->client.stream);
    g_clear_pointer(&relay->replica.stream, bufferevent_free);
    g_free(relay->service_id);
    g_free(relay->target);
    g_free(relay->task_id);
    g_free(relay);
}

static size_t unsent(const End *end)
{
    return evbuffer_get_length(bufferevent_get_output(end->stream));
}

/* Each direction is closed separately, as a client may finish sending long before its answer comes.
 */
static void propagate_close(Relay *relay)
{
    End *const ends[] = {&relay->client, &relay->replica};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        if (!ends[i]->write_closed && ends[i]->peer->read_closed && !unsent(ends[i])) {
            shutdown(bufferevent_getfd(ends[i]->stream), SHUT_WR);
            ends[i]->write_closed = true;
        }
    if (relay->client.write_closed && relay->replica.write_closed)
        relay_free(relay);
}

static void on_read(struct bufferevent *stream, void *data)
{
    const End *end = data;
    bufferevent_write_buffer(end->peer->stream, bufferevent_get_input(stream));
    if (unsent(end->peer) >= BUFFER_LIMIT)
        bufferevent_disable(stream, EV_READ);
}

static void on_sent(G_GNUC_UNUSED struct bufferevent *stream, void *data)
{
    const End *end = data;
    if (!end->peer->read_closed)
        bufferevent_enable(end->peer->stream, EV_READ);
    propagate_close(end->relay);
}

static void on_end(G_GNUC_UNUSED struct bufferevent *stream, short what, void *data)
{
    End *end = data;
    end->read_closed = true;
    if (!(what & BEV_EVENT_EOF)) {
        end->write_closed = end->peer->read_closed = true;
        bufferevent_disable(end->peer->stream, EV_READ);
    }
    propagate_close(end->relay);
}

static void start_end(End *end)
{
    const int on = 1, fd = bufferevent_getfd(end->stream);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    bufferevent_set_timeouts(end->stream, NULL, NULL);
    bufferevent_setcb(end->stream, on_read, on_sent, on_end, end);
    bufferevent_enable(end->stream, EV_READ | EV_WRITE);
}

static void connect_next(Relay *relay);

static void on_connect(G_GNUC_UNUSED struct bufferevent *stream, short what, void *data)
{
    Relay *relay = data;
    if (!(what & BEV_EVENT_CONNECTED)) {
        connect_next(relay);
        return;
    }
    start_end(&relay->client);
    start_end(&relay->replica);
}

/* Nothing has been read from the client yet, so it is safe to try another replica. */
static void connect_next(Relay *relay)
{
    g_autoptr(GArray) replicas =
        balancer_replicas(relay->balancer, relay->service_id, relay->target);
    while (relay->attempts < replicas->len) {
        const Replica *replica = &g_array_index(
            replicas, Replica, (relay->round_robin + relay->attempts++) % replicas->len);
        g_free(relay->task_id);
        relay->task_id = g_strdup(replica->task_id);

        g_clear_pointer(&relay->replica.stream, bufferevent_free);
        struct bufferevent *stream = relay->replica.stream = bufferevent_socket_new(
            relay->balancer->loop->base, -1, BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS);
        const struct timeval timeout = loop_timeval(CONNECT_TIMEOUT);
        const struct sockaddr_in address = socket_loopback(replica->port);
        bufferevent_setcb(stream, NULL, NULL, on_connect, relay);
        bufferevent_set_timeouts(stream, NULL, &timeout);
        if (bufferevent_socket_connect(stream, (const struct sockaddr *)&address, sizeof address) ==
            0)
            return;
    }
    relay_free(relay);
}

static void on_accept(int listener, G_GNUC_UNUSED short what, void *data)
{
    IngressPort *ingress = data;
    bool exhausted = false;
    int fd = socket_accept(listener, &exhausted);
    if (exhausted) {
        event_del(ingress->event);
        timer_set(ingress->accept_timer, ACCEPT_PAUSE);
    }
    if (fd < 0)
        return;
    Relay *relay = g_new(Relay, 1);
    *relay = (Relay){
        .balancer = ingress->balancer,
        .client = {relay, &relay->replica,
                   bufferevent_socket_new(ingress->balancer->loop->base, fd,
                                          BEV_OPT_CLOSE_ON_FREE)},
        .replica = {relay, &relay->client},
        .service_id = g_strdup(ingress->service_id),
        .target = g_strdup(ingress->target),
        .round_robin = ingress->round_robin++,
    };
    g_hash_table_add(ingress->balancer->relays, relay);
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
