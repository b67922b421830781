#include "serve/api/listener.h"

#include "serve/loop/socket.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <unistd.h>

/* For a client that neither sends nor reads. */
#define IDLE_TIMEOUT (5 * MINUTE)

enum { MAX_ASYNC_CALLS = 1024 };

struct Listener {
    Loop *loop;
    const Api *api;
    char *path;
    struct evhttp *http;
    unsigned async_calls;
};

typedef struct {
    Listener *listener;
    struct evhttp_connection *http_connection;
    Connection connection;
    AsyncHandler *handler;
    void *input;
    GDestroyNotify free_input;
} AsyncCall;

static const char *method_of(const struct evhttp_request *request)
{
    static const char *const names[] = {"GET", "POST", "HEAD", "PUT", "DELETE"};
    return names[g_bit_nth_lsf(evhttp_request_get_command(request), -1)];
}

static void run_async(void *data)
{
    AsyncCall *call = data;
    call->handler(call->listener->api->runtime, call->input, &call->connection);
}

static void end_async(void *data)
{
    g_autofree AsyncCall *call = data;
    call->listener->async_calls--;
    call->free_input(call->input);
    evhttp_connection_free(call->http_connection);
}

/* libevent does not use a connection from the end of a request to the start of its reply. */
static bool start_async(Listener *listener, struct evhttp_request *request, ApiResponse *response)
{
    if (listener->async_calls >= MAX_ASYNC_CALLS)
        return false;
    struct evhttp_connection *http_connection = evhttp_request_get_connection(request);
    struct bufferevent *stream = evhttp_connection_get_bufferevent(http_connection);
    AsyncCall *call = g_new(AsyncCall, 1);
    *call = (AsyncCall){listener,
                        http_connection,
                        {bufferevent_getfd(stream), &listener->loop->closing},
                        response->async_handler,
                        response->input,
                        response->free_input};
    if (!loop_start_job(listener->loop, run_async, end_async, call, NULL)) {
        g_free(call);
        return false;
    }
    response->input = NULL;
    bufferevent_disable(stream, EV_READ | EV_WRITE);
    listener->async_calls++;
    return true;
}

static void release_body(G_GNUC_UNUSED const void *bytes, G_GNUC_UNUSED size_t size, void *body)
{
    g_string_free(body, TRUE);
}

static void reply(struct evhttp_request *request, ApiResponse *response)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Api-Version", SERVE_API_TEXT);
    evhttp_add_header(headers, "Ostype", "linux");
    evhttp_add_header(headers, "Swarm", "active/manager");
    evhttp_add_header(headers, "Server", "berth/" BERTH_VERSION);
    evhttp_add_header(headers, "Content-Type", response->type);
    if (response->body->len && evhttp_request_get_command(request) != EVHTTP_REQ_HEAD) {
        GString *body = g_steal_pointer(&response->body);
        evbuffer_add_reference(evhttp_request_get_output_buffer(request), body->str, body->len,
                               release_body, body);
    }
    /* By default libevent writes only 16 KiB in each iteration of the loop. */
    bufferevent_set_max_single_write(
        evhttp_connection_get_bufferevent(evhttp_request_get_connection(request)), MIB);
    evhttp_send_reply(request, response->status, NULL, NULL);
}

static void reply_unavailable(struct evhttp_request *request, const char *why)
{
    g_auto(ApiResponse) response = {HTTP_SERVUNAVAIL, "application/json", g_string_new(NULL)};
    g_string_printf(response.body, "{\"message\":\"berth serve %s\"}\n", why);
    reply(request, &response);
}

static void on_request(struct evhttp_request *incoming, void *data)
{
    Listener *listener = data;
    if (cancel_requested(&listener->loop->closing)) {
        reply_unavailable(incoming, "is stopping");
        return;
    }
    struct evbuffer *body = evhttp_request_get_input_buffer(incoming);
    const ApiRequest request = {
        method_of(incoming), evhttp_request_get_uri(incoming),
        (const char *)evbuffer_pullup(body, -1), evbuffer_get_length(body),
        evhttp_find_header(evhttp_request_get_input_headers(incoming), "X-Registry-Auth")};
    g_auto(ApiResponse) response = {0};
    api_handle(listener->api, &request, &response);
    if (!response.async_handler)
        reply(incoming, &response);
    else if (!start_async(listener, incoming, &response))
        reply_unavailable(incoming, "has too many logs and lookups under way; try again");
}

static void resume(G_GNUC_UNUSED int fd, G_GNUC_UNUSED short what, void *acceptor)
{
    evconnlistener_enable(acceptor);
}

/* With no descriptor left, the loop would retry the same connection without a pause. */
static void on_accept_error(struct evconnlistener *acceptor, G_GNUC_UNUSED void *data)
{
    const struct timeval delay = loop_timeval(ACCEPT_PAUSE);
    evconnlistener_disable(acceptor);
    event_base_once(evconnlistener_get_base(acceptor), -1, EV_TIMEOUT, resume, acceptor, &delay);
}

Listener *listener_new(Loop *loop, const Api *api, const char *path, GError **error)
{
    int fd = socket_listen_private(path, error);
    if (fd < 0)
        return NULL;
    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){loop, api, g_strdup(path), evhttp_new(loop->base)};
    const struct timeval timeout = loop_timeval(IDLE_TIMEOUT);
    evhttp_set_timeout_tv(listener->http, &timeout);
    evhttp_set_max_body_size(listener->http, BODY_LIMIT);
    evhttp_set_max_headers_size(listener->http, HEADERS_LIMIT);
    evhttp_set_allowed_methods(listener->http, EVHTTP_REQ_GET | EVHTTP_REQ_POST | EVHTTP_REQ_HEAD |
                                                   EVHTTP_REQ_PUT | EVHTTP_REQ_DELETE);
    evhttp_set_gencb(listener->http, on_request, listener);

    struct evconnlistener *acceptor = evconnlistener_new(
        loop->base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd);
    evconnlistener_set_error_cb(acceptor, on_accept_error);
    evhttp_bind_listener(listener->http, acceptor);
    return listener;
}

void listener_free(Listener *listener)
{
    if (!listener)
        return;
    unlink(listener->path);
    evhttp_free(listener->http);
    g_free(listener->path);
    g_free(listener);
}
