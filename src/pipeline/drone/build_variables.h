/*
 * What is being built, as Drone's DRONE_* variables. A Drone server learns that from a webhook;
 * here it comes from the user, and otherwise from a git checkout.
 */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* Each pointer may be NULL. */
typedef struct {
    const char *checkout; /* a directory */
    const char *event, *branch, *tag, *ref, *commit, *remote, *repo, *number, *target;
    char *const *assignments; /* "NAME=VALUE", which override all other values */
    int64_t started;          /* Unix seconds; with 0, nothing depends on the clock */
    int64_t remote_timeout;   /* nanoseconds to ask it for its default branch; 0 does not ask */
} BuildInfo;

/* Whether the text of a pipeline file seems to use what only the remote may know. */
bool build_variables_need_remote(const char *text);

/* An object of strings. */
json_t *build_variables(const BuildInfo *build, GError **error);
