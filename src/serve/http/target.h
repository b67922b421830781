/* A request's path and query, as the Engine API uses them. */
#pragma once

#include "base/json.h"
#include "swarm/manager/refusal.h"

typedef struct {
    int api;           /* that of a prefix such as "/v1.45", or else the server's */
    const char *text;  /* the rest, as it was sent; points into the request */
    char *path;        /* of that, unescaped */
    GHashTable *query; /* has the last value of each parameter */
} RequestTarget;

bool target_parse(const char *sent, RequestTarget *target, Refusal *refusal);
void target_clear(RequestTarget *target);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RequestTarget, target_clear)

/* A query parameter, or "" if it is absent. */
const char *target_parameter(const RequestTarget *target, const char *name);
bool target_flag(const RequestTarget *target, const char *name);

/* The parameter "filters", with an array for each name. */
json_t *target_filters(const RequestTarget *target, Refusal *refusal);

/* The path and the query as they are now, escaped. */
char *target_format(const RequestTarget *target);

/* What the pattern's "*" stands for in `path`, or NULL if it does not match. */
char *target_match(const char *pattern, const char *path);
