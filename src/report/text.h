/* A report as text, in two parts, so that a caller can print the problems between them. */
#pragma once

#include "base/styled_text.h"
#include "report/report.h"

void report_write_changes(const StyledText *out, const Report *report);

/* `errors` and `warnings` count the plan's problems. */
void report_write_summary(const StyledText *out, const Report *report, unsigned errors,
                          unsigned warnings);

/* "+" for "create", and so on; "" for a name that is no action's. */
const char *action_sign(const char *name);
