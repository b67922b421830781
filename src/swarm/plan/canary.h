/* Canaries: updates that stop after some tasks, until they are promoted or rolled back. */
#pragma once

#include "swarm/plan/plan.h"

/* Whether a canary was waiting when the plan was made. Applying the plan may well end it. */
bool plan_awaits_promotion(const Plan *plan);

/* Whether one is waiting once the plan has been applied. */
bool plan_leaves_canary(const Plan *plan);
