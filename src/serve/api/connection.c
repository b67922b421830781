#include "serve/api/connection.h"

#include "serve/store/state.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

enum { GLANCE_MS = 200 };

json_t *client_error(const char *message)
{
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    return json_pack("{ss}", "message", valid);
}

static bool await(Client *client, short events, int milliseconds)
{
    struct pollfd watched = {client->fd, events};
    poll(&watched, 1, milliseconds);
    client->gone |= (watched.revents & (POLLHUP | POLLERR)) || cancel_requested(client->closing);
    return !client->gone;
}

bool client_is_gone(Client *client)
{
    return !await(client, 0, 0);
}

/* Takes over `text`. */
static void write_all(Client *client, GString *text)
{
    for (size_t done = 0; done < text->len && !client->gone;) {
        ssize_t sent = send(client->fd, text->str + done, text->len - done, MSG_NOSIGNAL);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno == EAGAIN || errno == EINTR)
            await(client, POLLOUT, GLANCE_MS);
        else
            client->gone = true;
    }
    g_string_free(text, TRUE);
}

void client_send(Client *client, const GString *piece)
{
    GString *chunk = g_string_new(NULL);
    if (piece->len) {
        g_string_printf(chunk, "%zx\r\n", piece->len);
        g_string_append(g_string_append_len(chunk, piece->str, (gssize)piece->len), "\r\n");
    }
    write_all(client, chunk);
}

static void begin(Client *client, int status, const char *type)
{
    GString *head = g_string_new(NULL);
    g_string_printf(head,
                    "HTTP/1.1 %d %s\r\nApi-Version: " SERVE_API_TEXT "\r\nContent-Type: %s\r\n"
                    "Transfer-Encoding: chunked\r\nConnection: close\r\n\r\n",
                    status, status == 200 ? "OK" : "Refused", type);
    write_all(client, head);
}

void client_begin(Client *client, const char *type)
{
    begin(client, 200, type);
}

void client_end(Client *client)
{
    write_all(client, g_string_new("0\r\n\r\n"));
}

void client_answer(Client *client, int status, json_t *body)
{
    g_autofree char *text = json_format(body, JSON_COMPACT);
    json_decref(body);
    g_autoptr(GString) piece = g_string_new(text);
    begin(client, status, "application/json");
    client_send(client, piece);
    client_end(client);
}
