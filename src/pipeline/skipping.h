/* What follows when pipelines are left out: a run must not succeed by doing less than was asked. */
#pragma once

#include "pipeline/model.h"

/* Sets the `blocker` of each pipeline, and warns of those that it holds back. */
void skipping_find_blockers(PipelineFile *file, Diagnostics *diagnostics);

/* Whether the pipeline would run if all went well, but for its `blocker`. */
bool skipping_is_blocked(const Pipeline *pipeline);

/*
 * Returns whether some step would run. If none would, that is an error, or only a warning if the
 * run `may_be_empty` and the file's own conditions are the cause.
 */
bool skipping_check_work(const PipelineFile *file, bool may_be_empty, Diagnostics *diagnostics);
