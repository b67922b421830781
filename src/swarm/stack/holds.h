/* Setting and lifting holds: see swarm/spec/hold.h. */
#pragma once

#include "docker/client.h"
#include "swarm/spec/snapshot.h"

typedef struct {
    const char *by;
    const char *reason;   /* may be NULL */
    int64_t since, until; /* Unix seconds; `until` is 0 for no end */
    bool of_rollback;     /* it goes when the stack is destroyed */
} Hold;

/* Replaces the stack's hold, if it has one. */
bool hold_set(Engine *engine, const char *stack, const Hold *hold, GError **error);

/* There need be none. */
bool hold_remove(Engine *engine, const Snapshot *cluster, const char *stack, GError **error);

/* Has sync try the stack's failed release again. `forgotten` says whether it had one. */
bool failure_forget(Engine *engine, const Snapshot *cluster, const char *stack, bool *forgotten,
                    GError **error);
