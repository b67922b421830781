#include "serve/api/connection.h"

#include "serve/store/state.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

enum { POLL_INTERVAL_MS = 200 };

json_t *connection_error_body(const char *message)
{
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    return json_pack("{ss}", "message", valid);
}

static bool wait_for(Connection *connection, short events, int milliseconds)
{
    struct pollfd watched = {connection->fd, events};
    poll(&watched, 1, milliseconds);
    connection->closed |=
        (watched.revents & (POLLHUP | POLLERR)) || cancel_requested(connection->closing);
    return !connection->closed;
}

bool connection_is_closed(Connection *connection)
{
    return !wait_for(connection, 0, 0);
}

/* Takes over `text`. */
static void write_all(Connection *connection, GString *text)
{
    for (size_t done = 0; done < text->len && !connection->closed;) {
        ssize_t sent = send(connection->fd, text->str + done, text->len - done, MSG_NOSIGNAL);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno == EAGAIN || errno == EINTR)
            wait_for(connection, POLLOUT, POLL_INTERVAL_MS);
        else
            connection->closed = true;
    }
    g_string_free(text, TRUE);
}

void connection_send(Connection *connection, const GString *piece)
{
    GString *chunk = g_string_new(NULL);
    if (piece->len) {
        g_string_printf(chunk, "%zx\r\n", piece->len);
        g_string_append(g_string_append_len(chunk, piece->str, (gssize)piece->len), "\r\n");
    }
    write_all(connection, chunk);
}

static void begin(Connection *connection, int status, const char *type)
{
    GString *head = g_string_new(NULL);
    g_string_printf(head,
                    "HTTP/1.1 %d %s\r\nApi-Version: " SERVE_API_TEXT "\r\nContent-Type: %s\r\n"
                    "Transfer-Encoding: chunked\r\nConnection: close\r\n\r\n",
                    status, status == 200 ? "OK" : "Refused", type);
    write_all(connection, head);
}

void connection_begin(Connection *connection, const char *type)
{
    begin(connection, 200, type);
}

void connection_end(Connection *connection)
{
    write_all(connection, g_string_new("0\r\n\r\n"));
}

void connection_reply(Connection *connection, int status, json_t *body)
{
    g_autofree char *text = json_format(body, JSON_COMPACT);
    json_decref(body);
    g_autoptr(GString) piece = g_string_new(text);
    begin(connection, status, "application/json");
    connection_send(connection, piece);
    connection_end(connection);
}
