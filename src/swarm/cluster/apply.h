/* Carrying out a cluster's plan. Each step leaves a state from which a new plan can go on. */
#pragma once

#include "swarm/cluster/plan.h"

typedef struct {
    int64_t timeout; /* nanoseconds for all of it; 0 for no limit */

    /* Called on the caller's thread, as ("joined", "node b"). May be NULL. */
    void (*progress)(const char *word, const char *what, void *data);
    void *data;
} ClusterApplyOptions;

/* Whatever goes wrong is an error in `failures`. A plan can be applied once. */
bool cluster_apply(ClusterPlan *plan, const ClusterApplyOptions *options, Diagnostics *failures);
