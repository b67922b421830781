/* What the cluster verbs share: the file, the way to its engines, and the problems so far. */
#pragma once

#include "cli/verbs.h"
#include "swarm/cluster/plan.h"

#define CLUSTER_FILE "cluster.yml"

typedef struct {
    const Invocation *invocation;
    Diagnostics *problems;
    ClusterFile *file;
    DockerSettings *settings;
    MachineAccess access;
    ClusterPlan *plan;
} ClusterCommand;

/* Loads the file. This and cluster_command_report() return whether all is still well. */
bool cluster_command_begin(ClusterCommand *command, const Invocation *invocation);
void cluster_command_end(ClusterCommand *command);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ClusterCommand, cluster_command_end)

/* Prints `found`, and keeps it for the JSON. */
bool cluster_command_report(ClusterCommand *command, const Diagnostics *found);

/* The same for one error. Returns false. */
bool cluster_command_fail(ClusterCommand *command, const GError *error);

/* Prints `members` as one object, along with the format and the problems. */
void cluster_command_print_json(const ClusterCommand *command, json_t *members);

/* cluster_apply.c: prints `plan`, and returns whether it has no error. */
bool cluster_command_show(ClusterCommand *command, bool may_ask);

/* cluster_apply.c: does nothing without --json or --format. `result` may be NULL. */
void cluster_command_print_plan(const ClusterCommand *command, const char *result);

/* cluster_apply.c: if there is a `plan`, shows it, asks, applies it, and says how it ended. */
ExitStatus cluster_command_apply(ClusterCommand *command, const char *success);
