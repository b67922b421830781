/* Variables, and the Compose Specification's $NAME and ${NAME:-default} interpolation. */
#pragma once

#include "base/diagnostics.h"
#include "base/json.h"

#define INTERPOLATION_DEPTH_LIMIT 100

typedef struct {
    GHashTable *values;
    json_t *asked; /* if it is set, each name that is looked up becomes a key of it */

    bool has_unread; /* a value may hold UNREAD */
    bool all_unread; /* so may any name that has no value here */
} Variables;

/* From "NAME=VALUE" strings, as in environ. NULL gives none. */
Variables *variables_new(char *const *assignments);
void variables_free(Variables *variables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Variables, variables_free)

void variables_set(Variables *variables, const char *name, const char *value);
const char *variables_get(const Variables *variables, const char *name);

/* For a file that may set any name, and so also replace the values that are here. */
void variables_set_all_unread(Variables *variables);

/* As variables_get(), but UNREAD for a name that such a file may set. */
const char *variables_get_or_unread(const Variables *variables, const char *name);

/* A new object with the values by name. Those that are not UTF-8 are left out. */
json_t *variables_to_json(const Variables *variables);

/* Adds those of `others` that are not set yet. */
void variables_add_missing(Variables *variables, const Variables *others);

/*
 * `docker stack deploy` refuses a "$" that starts no variable, as in "$?". But if a variable
 * follows in the same value, it loses the error, and the "$" with it. berth keeps the "$", and can
 * also read a file as Docker does, to recognise a stack that Docker deployed from it.
 */
typedef struct {
    bool drop; /* read as Docker does */
    bool met;  /* set where that makes a difference */
} LoneDollars;

typedef struct {
    const Variables *variables;
    const Variables *fallback; /* for names that `variables` lacks; may be NULL */
    Position position;
    Diagnostics *diagnostics;
    LoneDollars *lone_dollars; /* may be NULL */
} Scope;

/* NULL after an error. A variable that is not set gives a warning, and stands for "". */
char *interpolate(const char *text, const Scope *scope);

/* The result of `docker stack deploy` for `text`, if it accepts it. */
char *interpolate_as_docker(const char *text, const Variables *variables);
