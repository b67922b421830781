#include "serve/api/listener.h"

#include "serve/loop/sockets.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <unistd.h>

/* For a client that neither sends nor reads. */
#define SILENCE_LIMIT (5 * MINUTE)

enum { MOST_LATE_ANSWERS = 1024 };

struct Listener {
    Loop *loop;
    const Api *api;
    char *path;
    struct evhttp *http;
    unsigned late_answers;
};

typedef struct {
    Listener *listener;
    struct evhttp_connection *connection;
    Client client;
    AsyncHandler *answer;
    json_t *brief;
} Loan;

static const char *method_of(const struct evhttp_request *request)
{
    static const char *const names[] = {"GET", "POST", "HEAD", "PUT", "DELETE"};
    return names[g_bit_nth_lsf(evhttp_request_get_command(request), -1)];
}

static void use_loan(void *data)
{
    Loan *loan = data;
    loan->answer(loan->listener->api->runtime, loan->brief, &loan->client);
}

static void end_loan(void *data)
{
    g_autofree Loan *loan = data;
    loan->listener->late_answers--;
    json_decref(loan->brief);
    evhttp_connection_free(loan->connection);
}

/* libevent leaves a connection alone from the end of a request to the start of its reply. */
static bool lend(Listener *listener, struct evhttp_request *request, const Response *response)
{
    if (listener->late_answers >= MOST_LATE_ANSWERS)
        return false;
    struct evhttp_connection *connection = evhttp_request_get_connection(request);
    struct bufferevent *stream = evhttp_connection_get_bufferevent(connection);
    Loan *loan = g_new(Loan, 1);
    *loan = (Loan){listener,
                   connection,
                   {bufferevent_getfd(stream), &listener->loop->closing},
                   response->late,
                   response->brief};
    if (!loop_send_errand(listener->loop, use_loan, end_loan, loan, NULL)) {
        g_free(loan);
        return false;
    }
    json_incref(loan->brief);
    bufferevent_disable(stream, EV_READ | EV_WRITE);
    listener->late_answers++;
    return true;
}

static void release_body(G_GNUC_UNUSED const void *bytes, G_GNUC_UNUSED size_t size, void *body)
{
    g_string_free(body, TRUE);
}

static void reply(struct evhttp_request *request, Response *response)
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
    /* By default it goes out 16 KiB at a time, with a turn of the loop for each. */
    bufferevent_set_max_single_write(
        evhttp_connection_get_bufferevent(evhttp_request_get_connection(request)), MIB);
    evhttp_send_reply(request, response->status, NULL, NULL);
}

static void turn_away(struct evhttp_request *request, const char *why)
{
    g_auto(Response) response = {HTTP_SERVUNAVAIL, "application/json", g_string_new(NULL)};
    g_string_printf(response.body, "{\"message\":\"berth serve %s\"}\n", why);
    reply(request, &response);
}

static void on_request(struct evhttp_request *incoming, void *data)
{
    Listener *listener = data;
    if (cancel_requested(&listener->loop->closing)) {
        turn_away(incoming, "is stopping");
        return;
    }
    struct evbuffer *body = evhttp_request_get_input_buffer(incoming);
    const Request request = {
        method_of(incoming), evhttp_request_get_uri(incoming),
        (const char *)evbuffer_pullup(body, -1), evbuffer_get_length(body),
        evhttp_find_header(evhttp_request_get_input_headers(incoming), "X-Registry-Auth")};
    g_auto(Response) response = {0};
    api_answer(listener->api, &request, &response);
    if (!response.late)
        reply(incoming, &response);
    else if (!lend(listener, incoming, &response))
        turn_away(incoming, "has too many logs and lookups under way; try again");
}

static void resume(G_GNUC_UNUSED int fd, G_GNUC_UNUSED short what, void *acceptor)
{
    evconnlistener_enable(acceptor);
}

/* With no descriptor left, the loop would spin on the connection that it cannot take. */
static void on_accept_error(struct evconnlistener *acceptor, G_GNUC_UNUSED void *data)
{
    const struct timeval rest = loop_span(SOCKET_REST);
    evconnlistener_disable(acceptor);
    event_base_once(evconnlistener_get_base(acceptor), -1, EV_TIMEOUT, resume, acceptor, &rest);
}

Listener *listener_new(Loop *loop, const Api *api, const char *path, GError **error)
{
    int fd = socket_listen_private(path, error);
    if (fd < 0)
        return NULL;
    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){loop, api, g_strdup(path), evhttp_new(loop->base)};
    const struct timeval silence = loop_span(SILENCE_LIMIT);
    evhttp_set_timeout_tv(listener->http, &silence);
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
