/*
 * What a swarm keeps about images, so that a machine with an empty cache need not fetch it again:
 * platforms by "REGISTRY/PATH@DIGEST". A service's own list is no such fact, since its author may
 * have narrowed it, or left it from an earlier image.
 */
#pragma once

#include "swarm/plan/history/history.h"

/* For a new record: what the plan has looked up, and what was known of the images of `specs`. */
json_t *known_images_for_record(const Snapshot *snapshot, const char *stack, const History *history,
                                const json_t *specs);

/* The content of the config that names a stack's project. A stack may have that, and no record. */
GBytes *known_images_for_owner(const Snapshot *snapshot);

/* From each stack's newest record and that config, where their content was read. */
json_t *known_images_in(const Snapshot *cluster);
