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
    int64_t started;          /* Unix seconds */
} BuildInfo;

/* An object of strings. */
json_t *build_variables(const BuildInfo *build, GError **error);
