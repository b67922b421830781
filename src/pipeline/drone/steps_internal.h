/* From a pipeline's clone, services and steps to its containers and their order. */
#pragma once

#include "pipeline/drone/file.h"

/* One Job holds them all, and each is a container and a log stream. */
#define STEP_LIMIT 200

/* Checks them, and unless the pipeline is left out, sets its `steps`. */
void steps_arrange(Pipeline *pipeline, const PipelineOptions *options, Origins *origins,
                   Diagnostics *diagnostics);
