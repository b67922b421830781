/*
 * A hold keeps `berth sync` off a stack. It is JSON in a label of a config that is not the stack's,
 * so that a stack which was removed on purpose stays held.
 */
#pragma once

#include "swarm/spec/snapshot.h"

#define HOLD_FORMAT 1
#define HOLD_SUFFIX "hold"

/* The hold in `config`, which may be any config, or NULL. NULL if there is none in force. */
json_t *hold_in(const json_t *config, int64_t now);

json_t *hold_of(const Snapshot *cluster, const char *stack);
