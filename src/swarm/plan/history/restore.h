/* What is wanted, when it comes from the cluster and not from files. */
#pragma once

#include "swarm/plan/history/history.h"

typedef enum {
    RESTORE_REVISION,  /* what a revision wanted */
    RESTORE_BEFORE,    /* what a revision found */
    RESTORE_LAST_GOOD, /* what the last apply found, or the failed ones just before it */
} RestorePoint;

typedef struct {
    RestorePoint point;
    int64_t revision;
    bool trusting; /* accept a config or secret that was made again, if its content is unknown */
} Restore;

/*
 * A state in the stack's history, to be planned with pruning. Jobs are left as they are, with a
 * warning, since any write would run them. `cause` is set to a phrase: "rollback to revision 3".
 * Fails if a config or secret of that state is gone, or another now has its name.
 */
Desired *restore_from_history(const Snapshot *snapshot, const char *stack, const Restore *restore,
                              char **cause, Diagnostics *warnings, GError **error);

/* The stack's services as they are. Without `with_jobs`, those that run once are unmanaged. */
Desired *restore_as_is(const Snapshot *snapshot, const char *stack, bool with_jobs);
