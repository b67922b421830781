/*
 * Reads a Drone pipeline file for one build: checks it, substitutes variables, and evaluates the
 * conditions that do not depend on a status.
 */
#pragma once

#include "pipeline/model.h"

typedef struct {
    const json_t *variables; /* from build_variables() */
    char *const *only;       /* the pipelines to run; NULL for all */
    char *const *skipped;    /* those to leave out; may be NULL */
    const char *clone_image; /* NULL for Drone's */
    bool trusted;
} PipelineOptions;

PipelineFile *pipeline_file_parse(const char *text, const char *name,
                                  const PipelineOptions *options, Diagnostics *diagnostics);
void pipeline_file_free(PipelineFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PipelineFile, pipeline_file_free)
