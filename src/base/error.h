/*
 * The one error convention.
 *
 * A function that can fail for a single reason returns false or NULL and sets a GError in this
 * domain. Its message is a sentence for the user: what is wrong, and what to do about it. Code that
 * can find many faults in one pass collects Diagnostics instead. Outputs are set only on success.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define BERTH_ERROR g_quark_from_static_string("berth")

typedef enum {
    ERROR_INVALID,     /* the user's input */
    ERROR_NOT_FOUND,   /* a file or an object */
    ERROR_UNREACHABLE, /* no reply */
    ERROR_PROTOCOL,    /* a reply that is not what the protocol says */
    ERROR_REFUSED,     /* the other side understood, and said no */
    ERROR_TIMED_OUT,
    ERROR_CANCELLED,
} ErrorCode;

/* Sets `error` and returns false, so that a failure is one `return` statement. */
G_GNUC_PRINTF(3, 4) bool fail(GError **error, ErrorCode code, const char *format, ...);
