/*
 * The spec of a service whose update stops part of the way. This is stored data.
 *
 * Swarm's updater has `Parallelism` workers, and each sleeps for `Delay` after a task. So a delay
 * of years stops it after one task for each worker. A label has the policy to go back to. The sleep
 * is only in the leader's memory: a new leader, like any write, starts the workers again.
 */
#pragma once

#include "swarm/spec/object.h"

#define LABEL_CANARY "berth.canary"

bool spec_is_canary(const json_t *spec);

/* How many replicas are to keep their old task. 0 if it is no canary, or is being ended. */
int64_t canary_kept(const json_t *spec);

/* Marks an ordinary spec as a canary. With `kept`, Swarm stops after `count` tasks. */
void canary_put(json_t *spec, int64_t count, int64_t kept);

/* A new reference to the ordinary spec that `spec`, which may be NULL, stands for. */
json_t *canary_removed(const json_t *spec);

/* The same for a whole service. */
json_t *canary_removed_from(const json_t *service);
