/*
 * The one error convention.
 *
 * A function that can fail for a single reason returns false or NULL and sets a GError in this
 * domain. Its message is a sentence for the user: what is wrong, and what to do about it. Code that
 * can find many faults in one pass collects Diagnostics instead. Outputs are set only on success.
 */
#pragma once

#include "base/problem.h"

#include <glib.h>
#include <stdbool.h>

#define BERTH_ERROR berth_error_quark()
GQuark berth_error_quark(void);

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
G_GNUC_PRINTF(4, 5)
bool fail_as(GError **error, ErrorCode code, Diagnosis diagnosis, const char *format, ...);

/* The same with no remedy. The problem's code follows from `code`. */
#define fail(error, code, ...) fail_as(error, code, DIAGNOSIS(PROBLEM_OTHER), __VA_ARGS__)

/* The same for an error that is like `cause` in all but its message. */
G_GNUC_PRINTF(3, 4) bool fail_from(GError **error, const GError *cause, const char *format, ...);

/* Its argument lasts as long as `error`. */
Diagnosis error_diagnosis(const GError *error);

/* The message with its remedy, for a front end that prints an error directly. */
char *error_text(const GError *error, RemedyTexts remedies);

void error_drop_remedy(GError *error);

/* Flags for what another program gave as the reason: see docker/errors.h. NULL has none. */
unsigned error_causes(const GError *error);
void error_set_causes(GError *error, unsigned causes);
