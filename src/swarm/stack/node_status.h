/* How the nodes are doing, and what they hold. */
#pragma once

#include "swarm/stack/inspect.h"

/*
 * An array, by name. Each has the tasks of the chosen stacks. What is reserved is null unless all
 * stacks are chosen, since the tasks of the others may not have been read.
 */
json_t *nodes_status(const Snapshot *cluster, const StackChoice *choice);
