/* What the targets share that carry their input on into a plan. */
#pragma once

#include "compose/compose.h"
#include "fuzz.h"
#include "swarm/plan/plan.h"

/* The frozen snapshot, which has the stack "shop" on three nodes. */
Snapshot *sample_snapshot(void);

/* Loads a file as the stack "shop". */
ComposeModel *load_stack(const char *path, Diagnostics *diagnostics);

/* A rehearsed plan, which has also been put into words. Takes over `snapshot`. */
Plan *plan_and_describe(const Desired *desired, Snapshot *snapshot);
