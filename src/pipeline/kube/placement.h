/* Which nodes a pipeline may run on. Every pod selects its operating system and its CPU. */
#pragma once

#include "pipeline/drone/file.h"

/* `node` and `node_selector` as one. What contradicts the other, or the platform, is diagnosed. */
json_t *placement_merge(const Pipeline *pipeline, const Origins *origins, Diagnostics *diagnostics);

/* A pod's nodeSelector. */
json_t *placement_selector(const Pipeline *pipeline);

/* Sets `beta_labels` if only those find a node. If nothing does, says what each node lacks. */
void placement_check(Pipeline *pipeline, const json_t *nodes, const Origins *origins,
                     Diagnostics *diagnostics);

/* "linux/arm64", by a Node's labels. */
char *placement_platform_of(const json_t *node);
