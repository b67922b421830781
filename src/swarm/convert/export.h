/* Exports a running stack as a stack file whose plan has no changes. */
#pragma once

#include "base/diagnostics.h"
#include "swarm/spec/snapshot.h"

/*
 * Images keep their digests. Text configs are written out; secrets and binary configs are external.
 * `networks` has the specs that networks were asked for with, by name, where those are known.
 */
json_t *compose_from_live(const Snapshot *snapshot, const char *stack, const json_t *networks,
                          Diagnostics *warnings);
