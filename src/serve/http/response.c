#include "serve/http/response.h"

#include "serve/version.h"

#include <string.h>

#define LAST_CHUNK "0\r\n\r\n"

void response_clear(Response *response)
{
    if (response->body)
        g_string_free(response->body, TRUE);
    *response = (Response){0};
}

Response response_of_json(int status, json_t *body)
{
    g_autofree char *text = json_format(body, JSON_COMPACT);
    json_decref(body);
    return (Response){status, g_string_append_c(g_string_new(text), '\n')};
}

Response response_of_error(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    return response_of_json(status, json_pack("{ss}", "message", valid));
}

json_t *response_json(const Response *response)
{
    return response->status < 300 ? json_parse(response->body->str, response->body->len) : NULL;
}

static const char *reason_of(int status)
{
    static const struct {
        int status;
        const char *reason;
    } reasons[] = {
        {200, "OK"},
        {201, "Created"},
        {204, "No Content"},
        {400, "Bad Request"},
        {401, "Unauthorized"},
        {403, "Forbidden"},
        {404, "Not Found"},
        {409, "Conflict"},
        {413, "Content Too Large"},
        {501, "Not Implemented"},
        {502, "Bad Gateway"},
        {503, "Service Unavailable"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
        if (reasons[i].status == status)
            return reasons[i].reason;
    return "Error";
}

/* All but the headers that say where the body ends. */
static GString *start_head(const IncomingRequest *request, const Response *response)
{
    GString *head = g_string_new(NULL);
    g_string_printf(head,
                    "HTTP/1.%d %d %s\r\nApi-Version: " SERVE_API_TEXT "\r\nOstype: linux\r\n"
                    "Server: berth/" BERTH_VERSION "\r\nContent-Type: %s\r\n%s%s",
                    !request->is_http_1_0, response->status, reason_of(response->status),
                    response->type ?: "application/json", response->headers ?: "",
                    request->keeps_alive ? "" : "Connection: close\r\n");
    /* berth judges the age of a task or a lock by the engine's clock. */
    time_t now = time(NULL);
    struct tm utc;
    char date[64];
    strftime(date, sizeof date, "Date: %a, %d %b %Y %T GMT\r\n", gmtime_r(&now, &utc));
    return g_string_append(head, date);
}

void response_send(const IncomingRequest *request, Response response)
{
    g_autoptr(GString) text = start_head(request, &response);
    if (response.status != 204)
        g_string_append_printf(text, "Content-Length: %zu\r\n", response.body->len);
    g_string_append(text, "\r\n");
    connection_write(request->connection, text->str, text->len);
    if (response.status != 204 && g_strcmp0(request->method, "HEAD") != 0)
        connection_write(request->connection, response.body->str, response.body->len);
    response_clear(&response);
}

void response_begin_stream(IncomingRequest *request, const char *type)
{
    request->keeps_alive = false;
    request->connection->timeout = NO_TIMEOUT;
    g_autoptr(GString) head = start_head(request, &(Response){200, .type = type});
    g_string_append(head, request->is_http_1_0 ? "\r\n" : "Transfer-Encoding: chunked\r\n\r\n");
    connection_write(request->connection, head->str, head->len);
}

void response_stream(const IncomingRequest *request, const GString *piece)
{
    if (request->is_http_1_0 || !piece->len) {
        connection_write(request->connection, piece->str, piece->len);
        return;
    }
    g_autoptr(GString) chunk = g_string_new(NULL);
    g_string_printf(chunk, "%zx\r\n", piece->len);
    g_string_append(g_string_append_len(chunk, piece->str, (gssize)piece->len), "\r\n");
    connection_write(request->connection, chunk->str, chunk->len);
}

void response_stream_json(const IncomingRequest *request, json_t *line)
{
    g_auto(Response) formatted = response_of_json(200, line);
    response_stream(request, formatted.body);
}

void response_end_stream(const IncomingRequest *request)
{
    if (!request->is_http_1_0)
        connection_write(request->connection, LAST_CHUNK, strlen(LAST_CHUNK));
}
