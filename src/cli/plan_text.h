/* A plan as text. */
#pragma once

#include "cli/console.h"
#include "plan/plan.h"

/* `reveal` shows sensitive values. */
void plan_print_changes(const Console *console, const Plan *plan, bool reveal);

void plan_print_summary(const Console *console, const Plan *plan, unsigned errors);

/* "+" for "create", and so on. */
const char *plan_action_sign(const char *action);
