/*
 * Jobs whose spec is recorded, and not written, since any write would run them.
 *
 * A skip counts as the job's spec until someone writes to the service or removes it. Each record
 * copies the skips that are still valid, so they do not expire.
 */
#pragma once

#include "swarm/plan/history/history.h"
#include "swarm/plan/jobs.h"

/* By service name, the valid skips. Each has the "Spec" that counts as having run. */
json_t *skips_in_force(const History *history);

/* By name, the image of each service; or that of its skipped spec, which plans compare with. */
json_t *skips_images(const Snapshot *snapshot, const char *stack);
