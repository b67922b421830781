/*
 * Compares specs by their canonical values, and patches a live spec.
 *
 * Swarm restarts tasks on any stored difference, even a reordered list or {} for absent. So an
 * update starts from the live spec, and replaces only the fields whose canonical value differs.
 */
#pragma once

#include "swarm/spec/field.h"

typedef struct {
    const Field *field;
    char *entry;            /* which one, for a field of entries */
    json_t *before, *after; /* canonical values; NULL where there is none */
    bool concealed;         /* it holds, or held, something from an encrypted file */
    bool drifted;           /* `before` was set by someone other than berth */
} Difference;

/* The Differences in the order of the field table. `live` may be NULL. */
GPtrArray *spec_diff(Kind kind, const json_t *live, const json_t *wanted);

/* "command", or "environment/PASSWORD". */
char *difference_key(const Difference *difference);

/* Whether `spec` has what the difference starts from. */
bool difference_starts_at(const Difference *difference, const json_t *spec);

/* The strongest effect among a service's differences. */
Effect differences_effect(const GPtrArray *differences);

bool differences_touch(const GPtrArray *differences, const char *path);

/* A copy of `live` with the differing fields taken from `wanted`. */
json_t *spec_patch(Kind kind, const json_t *live, const json_t *wanted,
                   const GPtrArray *differences);

/* Sets one path of `spec` as `source` has it, or removes it along with parents left empty. */
void spec_copy_path(json_t *spec, const json_t *source, const char *path);

/* Whether a task runs something other than `spec` says, its placement aside. */
bool task_differs(const json_t *task, const json_t *spec);

/* Whether Swarm replaces the task to reach `spec`. `node` is the task's, or NULL if it has none. */
bool task_is_outdated(const json_t *task, const json_t *spec, const json_t *node);
