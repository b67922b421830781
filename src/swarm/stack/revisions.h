/* What has been done to stacks, as the objects that `history --json` prints. */
#pragma once

#include "report/report.h"
#include "swarm/plan/history/history.h"

/* What a record's first line tells: who, when, why, and how it ended. */
json_t *revision_summary(const History *history, Revision *revision);

/* Oldest first. */
json_t *stack_history(const Snapshot *snapshot, const char *stack, Diagnostics *warnings);

/* Those of the stacks in the array `names` together, newest first. */
json_t *stacks_history(const Snapshot *cluster, const json_t *names, Diagnostics *warnings);

/* One revision, with the fields of its changes. `report` gets the same changes, for printing. */
json_t *stack_revision(const Snapshot *snapshot, const char *stack, int64_t number, bool reveal,
                       Report **report, GError **error);
