/* One apply of a cluster's plan: what apply.c, which orders the steps, shares with steps.c. */
#pragma once

#include "base/each.h"
#include "base/text.h"
#include "swarm/cluster/apply.h"

typedef struct {
    Inventory *inventory;
    const ClusterApplyOptions *options;
    int64_t deadline;
    Diagnostics *failures;
    Machine *manager;  /* through which the swarm is changed */
    json_t *join_info; /* the swarm's JoinTokens, and the Address to join at */
} ClusterRun;

typedef enum { TRY_FAILED, TRY_AGAIN, TRY_DONE, TRY_NEEDLESS } Try;

/* One try at a step. With TRY_AGAIN, `error` says what it is waiting for. */
typedef Try Attempt(ClusterRun *run, Machine *machine, GError **error);

Attempt try_init, try_read_tokens, try_await_join, try_promote, try_update_node, try_update_swarm,
    try_drain, try_await_drain, try_await_starts, try_demote, try_leave, try_remove;

/* For a batch of Machines, with the run as `data`. Sets the machine's `error` on failure. */
void join_swarm(void *item, void *data);
