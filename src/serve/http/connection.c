#include "serve/http/connection.h"

#include "base/units.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { READ_SIZE = 16 * KIB };

Connection connection_open(const Loop *loop, int fd, int64_t timeout)
{
    return (Connection){fd, loop, timeout, g_string_new(NULL), .closed = fd < 0};
}

void connection_clear(Connection *connection)
{
    if (connection->fd >= 0)
        close(connection->fd);
    g_string_free(connection->input, TRUE);
}

static void wait_for(Connection *connection, short events)
{
    struct pollfd watched[] = {{connection->fd, events}, {connection->loop->closing_fd, POLLIN}};
    int milliseconds = connection->timeout < 0 ? -1 : (int)(connection->timeout / MILLISECOND);
    if (poll(watched, G_N_ELEMENTS(watched), milliseconds) == 0 || watched[1].revents)
        connection->closed = true;
}

bool connection_receive(Connection *connection)
{
    g_string_erase(connection->input, 0, (gssize)connection->taken);
    connection->taken = 0;
    while (!connection->closed) {
        char piece[READ_SIZE];
        ssize_t size = recv(connection->fd, piece, sizeof piece, 0);
        if (size >= 0) {
            g_string_append_len(connection->input, piece, size);
            return size > 0;
        }
        if (errno == EAGAIN)
            wait_for(connection, POLLIN);
        else
            connection->closed = true;
    }
    return false;
}

const char *connection_take(Connection *connection, size_t size)
{
    while (connection->input->len - connection->taken < size)
        if (!connection_receive(connection))
            return NULL;
    connection->taken += size;
    return connection->input->str + connection->taken - size;
}

size_t connection_find_line(Connection *connection, size_t limit)
{
    for (size_t searched = 0;;) {
        const char *start = connection->input->str + connection->taken;
        size_t size = connection->input->len - connection->taken;
        const char *end = memchr(start + searched, '\n', size - searched);
        if (end || size > limit)
            return end ? (size_t)(end + 1 - start) : size;
        searched = size;
        if (!connection_receive(connection))
            return 0;
    }
}

void connection_write(Connection *connection, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size && !connection->closed;) {
        ssize_t sent = send(connection->fd, bytes + done, size - done, MSG_NOSIGNAL);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno == EAGAIN)
            wait_for(connection, POLLOUT);
        else
            connection->closed = true;
    }
}

bool connection_is_closed(Connection *connection)
{
    struct pollfd watched = {connection->fd};
    connection->closed |= poll(&watched, 1, 0) > 0 || cancel_requested(&connection->loop->closing);
    return connection->closed;
}
