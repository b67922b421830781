/* The part of a status that is about `berth sync`: its records, and holds. */
#pragma once

#include "swarm/spec/snapshot.h"

/* By the name of its config, each sync's record. `own`, which may be NULL, wins over the stored. */
json_t *sync_records(const Snapshot *cluster, const json_t *own);

/* The member `syncs`. */
json_t *syncs_status(const json_t *records, int64_t now);

/* Adds the stacks that are held or synced to `expected`, with whether each ought to be deployed. */
void sync_expect_stacks(const Snapshot *cluster, const json_t *records, json_t *expected);

/* Sets the members `hold` and `sync` of a stack's status. */
void stack_status_put_sync(json_t *status, const Snapshot *cluster, const json_t *records);
