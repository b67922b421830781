/* How stacks and nodes are doing, as the objects that `status --json` prints. It does no I/O. */
#pragma once

#include "swarm/stack/inspect.h"

#define STATUS_FORMAT 1

/*
 * The chosen stacks and the nodes. One that is named, and of which the swarm has nothing, is
 * "missing". `healthy` is about all that was chosen: with `others`, about the nodes too.
 */
json_t *swarm_status(const Snapshot *cluster, const StackChoice *choice);

/* The same for one stack, whose members are at the top. */
json_t *stack_status(const Snapshot *cluster, const char *stack);

/* What stands in for either while the swarm cannot be read. */
json_t *status_of_error(const char *message);

/* Whether two results of one of these differ in more than their ages. */
bool status_has_changed(const json_t *before, const json_t *after);
