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
} TranscriptStyle;

typedef struct Transcript Transcript;

/* `details` goes before each line's text. The first `to_skip` lines are counted, but left out. */
Transcript *transcript_new(TranscriptStyle style, const char *details, int64_t to_skip);
void transcript_free(Transcript *transcript);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transcript, transcript_free)

/* Appends to `out` the lines that `chunk` completes. */
void transcript_add(Transcript *transcript, const char *chunk, size_t size, GString *out);

/* Appends what is left of unfinished lines. Returns how many lines there were in all. */
int64_t transcript_end(Transcript *transcript, GString *out);

/* Appends the message by which clients learn that a log could not be read. */
void transcript_complain(TranscriptStyle style, const char *reason, GString *out);
