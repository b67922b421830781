#include "serve/http/tunnel.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

/* A side's unused input is the buffer of the direction that starts there. */
typedef struct {
    Connection *from, *to;
    bool ended;
} Direction;

static size_t buffered(const Direction *direction)
{
    return direction->from->input->len - direction->from->taken;
}

/* Each side learns of it as if they were connected directly. */
static void end(Direction *direction)
{
    shutdown(direction->from->fd, SHUT_RD);
    shutdown(direction->to->fd, SHUT_WR);
    direction->ended = true;
}

/* `at_source` and `at_destination` are what poll() has said. */
static void advance(Direction *direction, short at_source, short at_destination)
{
    Connection *from = direction->from;
    if (direction->ended)
        return;
    if ((at_destination & (POLLHUP | POLLERR)) ||
        (!buffered(direction) && (at_source & POLLIN) && !connection_receive(from))) {
        end(direction);
        return;
    }
    if (!buffered(direction))
        return;
    ssize_t sent =
        send(direction->to->fd, from->input->str + from->taken, buffered(direction), MSG_NOSIGNAL);
    if (sent >= 0)
        from->taken += (size_t)sent;
    else if (errno != EAGAIN)
        end(direction);
}

/* What to wait for at the side where `outgoing` starts and `incoming` ends. */
static struct pollfd watch(const Direction *outgoing, const Direction *incoming)
{
    bool reads = !outgoing->ended && !buffered(outgoing);
    bool writes = !incoming->ended && buffered(incoming);
    /* poll() always reports a hang-up, which is news only while something may be sent there. */
    return (struct pollfd){reads || !incoming->ended ? outgoing->from->fd : -1,
                           (short)((reads ? POLLIN : 0) | (writes ? POLLOUT : 0))};
}

void tunnel_run(Connection *first, Connection *second)
{
    Direction there = {first, second}, back = {second, first};
    while (!(there.ended && back.ended) && !cancel_requested(&first->loop->closing)) {
        struct pollfd watched[] = {
            watch(&there, &back), watch(&back, &there), {first->loop->closing_fd, POLLIN}};
        poll(watched, G_N_ELEMENTS(watched), -1);
        advance(&there, watched[0].revents, watched[1].revents);
        advance(&back, watched[1].revents, watched[0].revents);
    }
}
