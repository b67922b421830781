/*
 * A pipeline's `trigger` and a step's `when`: {KEY: {"include": [GLOB...], "exclude": [GLOB...]}}.
 * In a glob, "*" stops at a slash and "**" does not.
 */
#pragma once

#include "base/json.h"

/* Whether a pipeline or step runs if all before it succeeded, and if something has failed. */
typedef struct {
    bool on_success, on_failure;
} RunsOn;

static inline bool conditions_allow(RunsOn runs, bool failure)
{
    return failure ? runs.on_failure : runs.on_success;
}

RunsOn conditions_runs_on(const json_t *conditions);

/* The first key that the build's `variables` do not match, or NULL. "status" is ignored. */
const char *conditions_unmet(const json_t *conditions, const json_t *variables);

bool conditions_glob_is_valid(const char *glob);
