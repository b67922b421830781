/* A report as --json prints it. Members may be added; none may change its meaning or go. */
#pragma once

#include "base/json.h"
#include "report/report.h"

#define REPORT_FORMAT 1

/* Takes over `problems`, an array. The caller makes it, since it spells the remedies. */
json_t *report_to_json(const Report *report, json_t *problems);
