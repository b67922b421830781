/* What a change does to the tasks of a service. */
#pragma once

#include "swarm/plan/plan.h"

/*
 * Gives a change its counts, and its note of them. `old` and `new` have the TaskChanges of the
 * service that it removes and of the one that it writes; either may be empty.
 */
void restarts_describe(Change *change, const GArray *old, const GArray *new);
