/*
 * One container's log, from the bytes that the runtime sends to the messages of a service's log.
 *
 * Only whole lines come out, so that those of several containers can share a stream. No I/O.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool raw;        /* lines go out without frames, as for a service with a terminal */
    bool timestamps; /* the runtime was asked for them */
} LogFrameStyle;

typedef struct LogFramer LogFramer;

/* `details` goes before each line's text. The first `to_skip` lines are counted, but left out. */
LogFramer *log_framer_new(LogFrameStyle style, const char *details, int64_t to_skip);
void log_framer_free(LogFramer *framer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogFramer, log_framer_free)

/* Appends to `out` the lines that `chunk` completes. */
void log_framer_add(LogFramer *framer, const char *chunk, size_t size, GString *out);

/* Appends what is left of unfinished lines. Returns how many lines there were in all. */
int64_t log_framer_end(LogFramer *framer, GString *out);

/* Appends the error frame that tells a client that a log could not be read. */
void log_framer_error(LogFrameStyle style, const char *reason, GString *out);
