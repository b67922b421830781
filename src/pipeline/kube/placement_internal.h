/* Which nodes a pipeline may run on. Every pod selects its operating system and its CPU. */
#pragma once

#include "pipeline/model.h"

/* A pod's nodeSelector. */
json_t *placement_selector(const Pipeline *pipeline);

/* A pod's tolerations: the pipeline's, and those for the taints that only name its platform. */
json_t *placement_tolerations(const Pipeline *pipeline);

/*
 * Sets `beta_labels` if only those match a node. If no node matches, reports why for each: as an
 * error, unless the pipeline `may_wait` for a new node.
 */
void placement_check(Pipeline *pipeline, const json_t *nodes, bool may_wait, const Origins *origins,
                     Diagnostics *diagnostics);

/* "linux/arm64", by a Node's labels. */
char *placement_platform_of(const json_t *node);
