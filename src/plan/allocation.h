/* What the engine accepts, and then fails to allocate. Private to this folder. */
#pragma once

#include "manager/manager.h"
#include "plan/plan.h"

/* Adds to the plan's problems. `manager` has taken those of its steps that it did not refuse. */
void allocation_check(Plan *plan, const Manager *manager);
