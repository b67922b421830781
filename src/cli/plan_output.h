/* Printing the plan of a stack or of a cluster. */
#pragma once

#include "cli/verbs.h"
#include "report/report.h"

/* Whether stdout is for one document alone, in JSON or Markdown. */
bool plan_prints_document(const Invocation *invocation);

/*
 * Where a plan's text goes, or NULL for nowhere. Beside a document there is none, but a user who is
 * asked must still see the plan.
 */
const Console *plan_console(const Invocation *invocation, bool will_ask);

/* These print nothing if `console` is NULL. */
void plan_print_changes(const Console *console, const Report *report);
void plan_print_summary(const Console *console, const Report *report, unsigned errors,
                        unsigned warnings);

/* `result` may be NULL. */
void plan_print_document(const Invocation *invocation, const Report *report,
                         const Diagnostics *problems, const char *result);
