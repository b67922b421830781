/*
 * Whether a service has become what its spec says, judged from one census after another.
 *
 * It does no I/O: plan and status ask once, and apply keeps asking until the answer is final.
 */
#pragma once

#include "base/units.h"
#include "swarm/manager/census.h"
#include "swarm/plan/rollout/failures.h"

/* How long a task may find no node, or a slot stay empty, before that is taken as final. */
#define PLACEMENT_TIMEOUT (5 * SECOND)
#define RESTART_TIMEOUT (2 * SECOND)

/* The longest wait for a task in a crash loop to run for longer than those before it. */
#define STAY_UP_TIMEOUT (2 * MINUTE)

typedef enum { ROLLOUT_WAITING, ROLLOUT_SETTLED, ROLLOUT_FAILED } RolloutState;

typedef struct {
    char *name;
    RolloutState state;
    int64_t ready, wanted; /* tasks that run, or have completed */
    char *summary;         /* a phrase: "2 of 3 tasks running" */
    json_t *culprit;       /* the task that explains a failure or a delay; may be NULL */
    bool moving;           /* Swarm is updating it, or rolling it back */
    bool paused;           /* Swarm has stopped doing so, after a failure */
    int64_t last_start;    /* when a task was last seen to be newly running; 0 for never */

    bool must_complete; /* set by the caller: a task that still runs is not ready */

    /* Kept from one census to the next. */
    bool written;
    bool expects_rollback;
    int64_t first_look, stuck_since;
    char *since;     /* the engine's time before which no task was made by the write; or NULL */
    json_t *older;   /* as keys, the IDs of the tasks that were there before */
    json_t *started; /* as keys, the IDs of the tasks that were seen to run */
    json_t *crashed; /* by slot, as keys, the IDs of its tasks that crashed: Swarm forgets them */
} Rollout;

/* `before` is the cluster before any write. `written` says that the service is then written. */
Rollout *rollout_new(const Snapshot *before, const char *name, bool written);
void rollout_free(Rollout *rollout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rollout, rollout_free)

/* `now` is in nanoseconds on any clock, and 0 for a single check. A failure is final. */
void rollout_observe(Rollout *rollout, Census *census, int64_t now);

/* "waiting", "ready" or "failed". */
const char *rollout_state_name(RolloutState state);

/* Swarm also pauses when a task exits with 0. If the service is meant to, that is not counted. */
bool rollout_is_paused(const Snapshot *snapshot, const json_t *service);

/* "task: non-zero exit (1), on node1" */
char *task_describe_trouble(const Snapshot *snapshot, const json_t *task);
