/*
 * Evening out a service's tasks. Swarm has no request that moves one, but it gives new replicas to
 * the emptiest nodes, and takes surplus ones from the fullest. So a move is a scale up and back.
 */
#pragma once

#include "base/diagnostics.h"
#include "swarm/manager/census.h"

/*
 * How many tasks of a live service to move. It is 0, with a warning, if moving them is not safe.
 * The census must have the tasks of all stacks.
 */
int64_t balance_count_moves(Census *census, const json_t *service, Diagnostics *warnings);
