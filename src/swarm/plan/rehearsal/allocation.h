/*
 * What the engine accepts, and then fails to allocate or to start.
 *
 * Only what a plan writes is judged, so a stack that is left alone never has an error from here.
 */
#pragma once

#include "swarm/manager/manager.h"
#include "swarm/plan/planner.h"

/* Adds to the plan's problems. `manager` has taken those of its steps that it did not refuse. */
void allocation_check(Plan *plan, const Manager *manager);

/* Why an engine of this API version would never allocate a network, in any swarm; or NULL. */
char *allocation_failure(int api, const json_t *spec);

/* placement.c: for a new network that would not work. Always an error if it replaces one. */
Severity allocation_severity(const Plan *plan, const Change *network);

/* overlaps.c: subnets and VXLAN IDs that two networks ask for. `created` has Changes. */
void allocation_check_overlaps(Plan *plan, const GPtrArray *created);

/* addresses.c: whether each network has enough for what the plan puts on it. */
void allocation_check_addresses(Plan *plan, const Manager *manager);

/* startup.c: what a node would refuse in a service's spec. */
void allocation_check_startup(Plan *plan);
