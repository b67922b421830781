/*
 * Planning one network or service that belongs to no stack, as the provider has them.
 *
 * The caller knows which fields are its own, and gives the exact spec to write. Such a plan has at
 * most one step and leaves no record, but it is rehearsed and applied like any other.
 */
#pragma once

#include "swarm/plan/plan.h"

/*
 * A copy of a service's spec with its image, platforms and constraints as a stack's plan would have
 * them, by the snapshot's nodes and its facts about the image. `live` may be NULL.
 */
json_t *standalone_fit_service(const Snapshot *snapshot, const json_t *spec, const json_t *live);

/*
 * `desired` has one object, of this kind, and "" for its stack. `spec` is written over `live`, or
 * created if that is NULL. The plan takes over `snapshot`.
 */
Plan *standalone_plan(const Desired *desired, Kind kind, Snapshot *snapshot, const json_t *live,
                      const json_t *spec, const PlanOptions *options);
