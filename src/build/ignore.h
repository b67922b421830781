/* The patterns of a .dockerignore, with the meaning that they have for BuildKit. */
#pragma once

#include "base/diagnostics.h"

typedef struct IgnoreRules IgnoreRules;

/* NULL, with errors that point into `file`, if a pattern is not valid. */
IgnoreRules *ignore_parse(const char *text, const char *file, Diagnostics *diagnostics);
void ignore_free(IgnoreRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(IgnoreRules, ignore_free)

size_t ignore_count(const IgnoreRules *rules);

/*
 * Whether a path in the context is left out. `matched` has a flag for each pattern. It comes in as
 * the call for the path's directory left it, and is all false at the top.
 */
bool ignore_excludes(const IgnoreRules *rules, const char *path, bool *matched);

/* Whether a "!" pattern may bring back something inside a directory that is left out. */
bool ignore_may_restore(const IgnoreRules *rules, const char *directory);

/* Whether a "!" pattern has `name` as one of its parts. */
bool ignore_restores_name(const IgnoreRules *rules, const char *name);
