/* What a rehearsal found about placement, as a plan's problems. */
#pragma once

#include "swarm/manager/feasibility.h"
#include "swarm/plan/planner.h"

/* For tasks that no node can take: only a warning under --force, or if no node at all is active. */
Severity placement_severity(const Plan *plan);

void placement_report(Plan *plan, const Manager *manager, const GPtrArray *feasibilities);
