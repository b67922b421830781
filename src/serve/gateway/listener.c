#include "serve/gateway/listener.h"

#include "serve/loop/socket.h"
#include "serve/loop/timer.h"

#include <unistd.h>

/* How long a client that is turned away has to send its request, so that it reads the answer. */
#define REFUSAL_TIMEOUT SECOND

struct Listener {
    const Gateway *gateway;
    char *path;
    struct event *event;
    Timer *accept_timer; /* ends a pause in accepting */
    unsigned clients;
};

typedef struct {
    Listener *listener;
    int fd;
} Client;

static void serve_client(void *data)
{
    const Client *client = data;
    gateway_serve(client->listener->gateway, client->fd);
}

static void end_client(void *data)
{
    g_autofree Client *client = data;
    client->listener->clients--;
}

/* A new socket has room for so short an answer, so this does not block. */
static void turn_away(int fd, G_GNUC_UNUSED short what, void *data)
{
    const Loop *loop = data;
    g_auto(Connection) connection = connection_open(loop, fd, 0);
    const char *why =
        cancel_requested(&loop->closing) ? "is stopping" : "has too many clients; try again";
    response_send(&(IncomingRequest){&connection},
                  response_of_error(REFUSED_UNAVAILABLE, "berth serve %s", why));
}

static void on_accept(int socket, G_GNUC_UNUSED short what, void *data)
{
    Listener *listener = data;
    Loop *loop = listener->gateway->loop;
    bool exhausted = false;
    int fd = socket_accept(socket, &exhausted);
    if (exhausted) {
        event_del(listener->event);
        timer_set(listener->accept_timer, ACCEPT_PAUSE);
    }
    if (fd < 0)
        return;
    Client *client = g_memdup2(&(Client){listener, fd}, sizeof *client);
    if (listener->clients < MAX_API_CLIENTS && !cancel_requested(&loop->closing) &&
        loop_start_job(loop, serve_client, end_client, client, NULL)) {
        listener->clients++;
        return;
    }
    g_free(client);
    const struct timeval timeout = loop_timeval(REFUSAL_TIMEOUT);
    event_base_once(loop->base, fd, EV_READ, turn_away, loop, &timeout);
}

static void listen_again(void *data)
{
    const Listener *listener = data;
    event_add(listener->event, NULL);
}

Listener *listener_new(const Gateway *gateway, const char *path, GError **error)
{
    int fd = socket_listen_private(path, error);
    if (fd < 0)
        return NULL;
    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){
        .gateway = gateway,
        .path = g_strdup(path),
        .event = event_new(gateway->loop->base, fd, EV_READ | EV_PERSIST, on_accept, listener),
        .accept_timer = timer_new(gateway->loop, listen_again, listener),
    };
    listen_again(listener);
    return listener;
}

void listener_free(Listener *listener)
{
    if (!listener)
        return;
    int fd = event_get_fd(listener->event);
    unlink(listener->path);
    event_free(listener->event);
    close(fd);
    timer_free(listener->accept_timer);
    g_free(listener->path);
    g_free(listener);
}
