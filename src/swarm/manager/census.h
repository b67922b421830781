/*
 * Counts a service's tasks in a snapshot, by the orchestrator's own rules.
 *
 * The orchestrator's slots say which tasks a service should have, and its test for a dirty task
 * says which of them count. A census only reads: a rehearsal predicts what happens next.
 */
#pragma once

#include "swarm/manager/manager.h"

typedef struct Census Census;

/* `snapshot` must outlive it. A service's tasks are read when they are first asked about. */
Census *census_new(const Snapshot *snapshot);
void census_free(Census *census);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Census, census_free)

const Snapshot *census_snapshot(const Census *census);

typedef struct {
    int64_t wanted;             /* tasks; for a global job, only on nodes that already have one */
    int64_t running, completed; /* of those, with the current spec */
    int64_t outdated;           /* slots that have yet to get a task with that spec */
    int64_t leaving;            /* tasks that are to stop, and may still run */
    int64_t held;               /* tasks that a paused node keeps with an older spec */
    int64_t nodes;              /* on which a global service should have a task */

    /* One task of each kind, or NULL. */
    json_t *starting;
    json_t *unplaced; /* the scheduler has tried, and found no node */
    json_t *dead;     /* it ended before its work was done, and has no successor */

    /* For each slot, an array: its tasks with the current spec, the newest first. */
    json_t *histories;
} CensusCounts;

CensusCounts census_count(Census *census, const json_t *service);
void census_counts_clear(CensusCounts *counts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CensusCounts, census_counts_clear)

/* Whether a task of the snapshot has another spec than its service, or is of an earlier run. */
bool census_is_outdated(Census *census, const json_t *service, const json_t *task);

/* Whether a node that suits the service may soon have more room, as a task ends or is replaced. */
bool census_expects_room(Census *census, const json_t *service);

/*
 * The fewest tasks of a replicated service that must go to other nodes for it to be even. The room
 * for them counts as taken in later calls.
 */
int64_t census_reserve_moves(Census *census, const json_t *service);

/* By reason, the host names of the nodes that take no task of the service. */
json_t *census_node_rejections(Census *census, const json_t *service);
