/* Passing on what the library has found, whose problems name a file and an object. */
#pragma once

#include "provider/framework/resource.h"

/* `path` is the attribute to blame, or NULL. */
void call_report_one(Call *call, const char *path, const Diagnostic *found);

/* These return whether the call is still without an error. */
bool call_report(Call *call, const char *path, const Diagnostics *found);

/* For an apply, whose plan has just given the warnings. */
bool call_report_errors(Call *call, const Diagnostics *found);

/* For a plan: an error that another resource may cure before apply is only a warning. */
void call_report_as_warning(Call *call, const Diagnostic *found);

/* For a plan that could not ask the swarm, which the same run may yet make. */
void call_warn_unchecked(Call *call, const GError *cause);
