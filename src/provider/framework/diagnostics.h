/* Reporting the problems that other folders found, which name a file and an object. */
#pragma once

#include "provider/framework/resource.h"

/* `path` is the attribute that the problem is about, or NULL. */
void call_report_one(Call *call, const char *path, const Diagnostic *found);

/* These return whether the call is still without an error. */
bool call_report(Call *call, const char *path, const Diagnostics *found);

/* Errors only: during apply, the plan has already reported the warnings. */
bool call_report_errors(Call *call, const Diagnostics *found);

/* For a plan: another resource may fix the cause before apply, so an error is only a warning. */
void call_report_as_warning(Call *call, const Diagnostic *found);

/* For a plan that could not reach the swarm. The same run may still create it. */
void call_warn_unchecked(Call *call, const GError *cause);
