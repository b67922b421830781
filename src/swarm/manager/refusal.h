/* Why the manager refuses a request. */
#pragma once

#include "base/problem.h"

#include <glib.h>
#include <stdbool.h>

/* The classes of error, by the HTTP status that an engine gives them. */
typedef enum {
    REFUSED_INVALID = 400,
    REFUSED_FORBIDDEN = 403,
    REFUSED_NOT_FOUND = 404,
    REFUSED_TAKEN = 409,
    REFUSED_OTHER = 500,
    REFUSED_UNSUPPORTED = 501,
} RefusalClass;

/* In place of a GError, since a socket needs the class and a plan needs the place. */
typedef struct {
    RefusalClass status;
    char *path;    /* of the fault, in the spec; "" for the request as a whole */
    char *message; /* what is wrong, and what to do about it */
    Remedy remedy; /* for a front end whose words differ from those of a stack file */
} Refusal;

void refusal_clear(Refusal *refusal);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Refusal, refusal_clear)

/* Keeps the first of several refusals, and returns false. `refusal` may be NULL. */
G_GNUC_PRINTF(4, 5)
bool refuse(Refusal *refusal, RefusalClass status, const char *path, const char *format, ...);

#define refuse_invalid(refusal, path, ...) refuse(refusal, REFUSED_INVALID, path, __VA_ARGS__)
