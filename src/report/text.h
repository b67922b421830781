/* A report as text, in two parts, so that a caller can print the problems between them. */
#pragma once

#include "base/styled_text.h"
#include "report/report.h"

/* A stack that comes after more than these gives only their number. */
enum { STACKS_NAMED = 4 };

void report_write_changes(const StyledText *out, const Report *report);

/* A line for the change, and an indented one for each field; but not its diff. */
void report_write_change(const StyledText *out, const ReportChange *change);

/* Indented lines that say what a diff lacks. */
void report_write_diff_notes(const StyledText *out, const ReportDiff *diff);

/* `errors` and `warnings` count the plan's problems. */
void report_write_summary(const StyledText *out, const Report *report, unsigned errors,
                          unsigned warnings);

/* "+" for "create", and so on; "" for a name that is no action's. */
const char *action_sign(const char *name);
