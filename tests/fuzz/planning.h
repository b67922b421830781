/* What the targets share that carry their input on into a plan. */
#pragma once

#include "fuzz.h"
#include "swarm/convert/convert.h"
#include "swarm/plan/plan.h"

/* The frozen snapshot, which has the stack "shop" on three nodes. */
Snapshot *sample_snapshot(void);

/* Loads a file as the stack "shop". */
LoadedStack *load_stack(const char *path, Diagnostics *diagnostics);

/* A rehearsed plan, which has also been put into words. Takes over `snapshot`. */
Plan *plan_and_describe(const Desired *desired, Snapshot *snapshot);
