/* One apply of a cluster's plan: what apply.c, which orders the moves, shares with steps.c. */
#pragma once

#include "base/each.h"
#include "base/text.h"
#include "swarm/cluster/apply.h"

typedef struct {
    Survey *survey;
    const ClusterApplyOptions *options;
    int64_t deadline;
    Diagnostics *failures;
    Machine *manager;   /* through which the swarm is changed */
    json_t *invitation; /* the swarm's JoinTokens, and the Address to join at */
} ClusterRun;

typedef enum { TRY_FAILED, TRY_AGAIN, TRY_DONE, TRY_NEEDLESS } Try;

/* One try at a move. With TRY_AGAIN, `error` says what it is waiting for. */
typedef Try Attempt(ClusterRun *run, Machine *machine, GError **error);

Attempt try_found, try_invite, try_arrive, try_promote, try_update, try_settle, try_drain,
    try_evacuate, try_demote, try_leave, try_remove;

/* For a batch of Machines, with the run as `data`. Sets the machine's `error` on failure. */
void join_swarm(void *item, void *data);
