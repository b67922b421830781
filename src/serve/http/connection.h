/*
 * A connection to a client or to the runtime, used by one thread.
 *
 * Reads and writes block, so a slow client delays only its own thread. They fail once the server is
 * closing.
 */
#pragma once

#include "serve/loop/loop.h"

#include <stdint.h>

#define NO_TIMEOUT INT64_C(-1)

typedef struct {
    int fd;
    const Loop *loop;
    int64_t timeout; /* for the other side to send or take anything, in nanoseconds */
    GString *input;  /* what was received. Its first `taken` bytes have been used */
    size_t taken;
    bool closed;
} Connection;

/* Takes over `fd`, which is non-blocking. */
Connection connection_open(const Loop *loop, int fd, int64_t timeout);
void connection_clear(Connection *connection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Connection, connection_clear)

/* Adds to the input. Returns false at its end; `closed` is set too unless the end was orderly. */
bool connection_receive(Connection *connection);

/* The next bytes of the input, valid until the next read. NULL if it ends before them. */
const char *connection_take(Connection *connection, size_t size);

/* The size of the next line with its line feed, or 0 if the input ends. It stops past `limit`. */
size_t connection_find_line(Connection *connection, size_t limit);

void connection_write(Connection *connection, const char *bytes, size_t size);

/* Whether the other side has disconnected, or the server is closing. */
bool connection_is_closed(Connection *connection);
