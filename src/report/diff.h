/* The lines in which two texts differ, in the unified format. Time and size are bounded. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    GPtrArray *lines; /* each starts with "@", " ", "-", "+" or "\", and has no line end */
    unsigned omitted; /* the lines that would follow, past the limits */
    char *note;       /* a phrase: why lines are missing, or NULL */
} ReportDiff;

/* With `hide_removed`, no text is taken from `before`: a removed line is only marked. */
ReportDiff *report_diff_new(GBytes *before, GBytes *after, bool hide_removed);

/* One with no lines. */
ReportDiff *report_diff_withheld(const char *why);

void report_diff_free(ReportDiff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReportDiff, report_diff_free)
