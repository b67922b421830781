/* Whether the tasks of several services fit on the nodes together. The Capacity is not changed. */
#pragma once

#include "swarm/manager/scheduler/scheduler.h"

typedef struct {
    Demand *demand;
    int64_t count;    /* tasks that need a node */
    bool failed_once; /* some order of scheduling left one of them unplaced */
} Load;

/* How many of its tasks the nodes could take if there were no other Load. */
int64_t load_room(const Load *load);

/* Whether both could use up the same thing on the same node. */
bool loads_compete(const Load *a, const Load *b);

/* True only with proof: a search that grows too long gives false. */
bool loads_cannot_fit(const GPtrArray *loads);

/* Schedules the Loads in several orders, always the same ones, and sets `failed_once`. */
void loads_try_orders(const GPtrArray *loads);
