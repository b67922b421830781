/* How a stack is doing and what has been done to it, as the objects that --json prints. */
#pragma once

#include "base/diagnostics.h"
#include "swarm/spec/snapshot.h"

json_t *stack_status(const Snapshot *snapshot, const char *stack);
json_t *stack_history(const Snapshot *snapshot, const char *stack, Diagnostics *warnings);

/* "web.2", or "web.node1" for a global service. */
char *task_title(const Snapshot *snapshot, const json_t *service, const json_t *task);
