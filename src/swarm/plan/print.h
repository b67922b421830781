/* A plan as text. */
#pragma once

#include "base/styled_text.h"
#include "swarm/plan/plan.h"

/* `reveal` shows sensitive values. */
void plan_write_changes(const StyledText *page, const Plan *plan, bool reveal);

void plan_write_summary(const StyledText *page, const Plan *plan, unsigned errors);

/* "+" for "create", and so on. */
const char *plan_action_sign(const char *action);
