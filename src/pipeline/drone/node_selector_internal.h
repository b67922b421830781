/* The node labels that a pipeline asks for. */
#pragma once

#include "pipeline/model.h"

/* Merges `node` and `node_selector`. Reports conflicts between them, or with the platform. */
json_t *node_selector_merge(const Pipeline *pipeline, const Origins *origins,
                            Diagnostics *diagnostics);
