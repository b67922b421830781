/* What the engine accepts, and then fails to allocate. Private to this folder. */
#pragma once

#include "manager/manager.h"
#include "plan/plan.h"

/* An engine makes a network whose subnet is taken, and then never starts a task on it. */
void allocation_check_network(Plan *plan, const Manager *manager, const char *network);
