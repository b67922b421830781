/* A snapshot as a file, for plans without the cluster. It is stored data: see docs/rehearsal.md. */
#pragma once

#include "base/diagnostics.h"
#include "swarm/spec/snapshot.h"

#define SNAPSHOT_FORMAT 1

/* `snapshot` must have the tasks of all stacks. Secrets lose their fingerprints. */
json_t *snapshot_to_json(const Snapshot *snapshot);

/* With the tasks of all stacks, and images by their normal reference. NULL after an error. */
Snapshot *snapshot_read(const char *path, Diagnostics *diagnostics);
