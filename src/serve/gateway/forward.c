/*
 * Requests for the runtime, each on a connection of its own.
 *
 * The runtime is told to close that after its answer, and tells the client so. Therefore no body
 * needs to be understood to find its end, and no later request can get past the gateway.
 */
#include "serve/gateway/internal.h"

#include "base/each.h"
#include "serve/http/tunnel.h"
#include "serve/loop/socket.h"

#include <string.h>

#define BAD_GATEWAY 502
#define ANSWER_LIMIT ((size_t)(64 * MIB))

/* For the gateway's own questions, since plans depend on one: the list of networks. */
#define QUESTION_TIMEOUT (20 * SECOND)

static Response no_answer(const Exchange *exchange, const char *cause)
{
    return response_of_error(BAD_GATEWAY, "berth serve gets no answer from its runtime at %s: %s",
                             exchange->runtime->address, cause);
}

/* The runtime may be older than the version that the client agreed on with berth serve. */
static GString *start_request(const Exchange *exchange, const char *method, const char *target,
                              bool is_http_1_0)
{
    int api = MIN(exchange->target.api, exchange->runtime->api);
    GString *text = g_string_append_c(g_string_new(method), ' ');
    if (!g_str_has_prefix(target, PODMAN_API))
        g_string_append_printf(text, "/v1.%d", api % 100);
    g_string_append_printf(text, "%s HTTP/1.%d\r\n", target, !is_http_1_0);
    return text;
}

Response forward_streaming(Exchange *exchange)
{
    const IncomingRequest *request = exchange->request;
    g_autoptr(GError) error = NULL;
    g_auto(Connection) runtime = connection_open(
        exchange->gateway->loop, socket_connect(exchange->runtime->socket, &error), NO_TIMEOUT);
    if (error)
        return no_answer(exchange, error->message);

    g_autoptr(GString) head =
        start_request(exchange, request->method, exchange->target.text, request->is_http_1_0);
    EACH (const char, line, request->headers)
        if (!request_header_value(line, "Connection"))
            g_string_append_printf(head, "%s\r\n", line);
    /* Podman looks only at the first. The second applies if the upgrade is refused. */
    if (request_header(request, "Upgrade"))
        g_string_append(head, "Connection: Upgrade\r\n");
    g_string_append(head, "Connection: close\r\n\r\n");
    connection_write(&runtime, head->str, head->len);
    tunnel_run(request->connection, &runtime);
    return (Response){0};
}

/* In HTTP/1.0, so the answer's body is all that follows its head, and is not in chunks. */
static Response call(const Exchange *exchange, const char *method, const char *target,
                     const GString *body, int64_t timeout)
{
    g_autoptr(GError) error = NULL;
    g_auto(Connection) runtime = connection_open(
        exchange->gateway->loop, socket_connect(exchange->runtime->socket, &error), timeout);
    if (error)
        return no_answer(exchange, error->message);
    g_autoptr(GString) text = start_request(exchange, method, target, true);
    g_string_append_printf(text, "Content-Type: application/json\r\nContent-Length: %zu\r\n\r\n",
                           body->len);
    g_string_append_len(text, body->str, (gssize)body->len);
    connection_write(&runtime, text->str, text->len);
    while (connection_receive(&runtime))
        if (runtime.input->len > ANSWER_LIMIT)
            return no_answer(exchange, "what it sends is too large");

    const char *head = runtime.input->str, *end = strstr(head, "\r\n\r\n");
    guint64 status = g_ascii_strtoull(head + strcspn(head, " "), NULL, 10);
    if (runtime.closed || !end || status < 200 || status > 599)
        return no_answer(exchange, "the connection ended, or was silent for too long");
    g_string_erase(runtime.input, 0, end + strlen("\r\n\r\n") - head);
    Response response = {(int)status, runtime.input};
    runtime.input = g_string_new(NULL);
    return response;
}

Response forward_changed(const Exchange *exchange, const char *target, const json_t *body)
{
    g_autofree char *text = body ? json_format(body, JSON_COMPACT) : NULL;
    g_autoptr(GString) changed = g_string_new(text);
    return call(exchange, exchange->request->method, target ?: exchange->target.text,
                body ? changed : exchange->request->body, NO_TIMEOUT);
}

Response forward_whole(Exchange *exchange)
{
    return forward_changed(exchange, NULL, NULL);
}

json_t *forward_get(const Exchange *exchange, const char *target, ...)
{
    va_list arguments;
    va_start(arguments, target);
    g_autofree char *full = g_strdup_vprintf(target, arguments);
    va_end(arguments);
    g_autoptr(GString) empty = g_string_new(NULL);
    g_auto(Response) response = call(exchange, "GET", full, empty, QUESTION_TIMEOUT);
    return response_json(&response);
}
