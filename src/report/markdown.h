/*
 * A report as a comment on a pull request, in GitHub's Markdown.
 *
 * Text from users stands only in code blocks and code spans, where no link, mention or HTML has an
 * effect. What does not fit in a comment is left out, and counted.
 */
#pragma once

#include "base/json.h"
#include "report/report.h"

/* In bytes. GitHub takes 65,536 characters; the rest is for what a CI job adds. */
#define MARKDOWN_LIMIT 64000

/* `problems` is as diagnostics_to_json() gives it. */
char *report_to_markdown(const Report *report, const json_t *problems);
