/*
 * What Swarm accepts, but berth serve could not honour. Each such setting is refused, never
 * ignored.
 *
 * The server reports its runtime in its node's engine labels, so a rehearsal refuses the same.
 */
#pragma once

#include "swarm/manager/manager.h"

#define LABEL_RUNTIME "berth.serve.runtime"   /* "podman" or "docker" */
#define LABEL_ROOTLESS "berth.serve.rootless" /* "true", or absent */
#define LABEL_CGROUPS "berth.serve.cgroups"   /* those it has of "cpu,memory,pids" */

#define cannot_honour(refusal, path, ...)                                                          \
    refuse_invalid(refusal, path, "berth serve cannot honour " __VA_ARGS__)

/* `spec` is in its stored form. True for any swarm that is not a berth serve. */
bool serve_limits_check(const Manager *manager, Kind kind, const json_t *spec, Refusal *refusal);
