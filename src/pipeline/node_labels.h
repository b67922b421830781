/* The Kubernetes node labels that name a platform. */
#pragma once

#include "base/json.h"

#define BETA_PREFIX "beta."
#define OS_LABEL "kubernetes.io/os"
#define ARCH_LABEL "kubernetes.io/arch"

/* Both labels, with BETA_PREFIX in front if `beta` is set. They have no variant: 32-bit ARM is
 * "arm". */
json_t *node_labels_for_platform(const char *platform, bool beta);
