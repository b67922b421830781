/*
 * The images that stacks build from source: what they are called, what is missing of them, and
 * making that on the swarm's own nodes.
 *
 * A service runs such an image by its name, and not by a digest. So a plan knows each spec before
 * anything is built, and a CPU can be added to an image with no restart.
 */
#pragma once

#include "build/builder.h"
#include "swarm/apply/image_finder.h"
#include "swarm/nodes/reach.h"
#include "swarm/plan/image_facts.h"
#include "swarm/plan/joint/joint.h"

typedef struct {
    char *const *rebuild; /* services to build afresh, by key or name; may be NULL */
    bool emulate;         /* a node may build for another CPU, if none of that CPU can */
    bool moves_tags;      /* the user's tags must name these images, even if no service changes */
    bool to_apply;        /* the programs that build must be there */
    ClusterSource cluster_file;

    BuildObserver observer;

    /* After a copy, an index or a removal. It gets the observer's data, and may be NULL. */
    void (*did)(const char *verb, const char *what, void *data);
} BuildOptions;

typedef struct Builds Builds;

/* The arguments must outlive the result. With no `manager`, it goes by the snapshot alone. */
Builds *builds_new(Engine *manager, const DockerSettings *settings, ImageFinder *finder,
                   const BuildOptions *options, ResolveImage policy);
void builds_free(Builds *builds);

/* Fills in Snapshot.built for each PlanInput, and finds out what is missing. It builds nothing. */
void builds_survey(Builds *builds, const Snapshot *cluster, const GPtrArray *inputs);

/* Gives a plan of those inputs its changes to images, and their problems. */
void builds_describe(Builds *builds, Plan *plan);

bool builds_are_pending(const Builds *builds);

/* No tag of the user's is moved unless all builds succeed. */
bool builds_carry_out(Builds *builds, const Cancel *cancel, Diagnostics *failures);

/* What plans with `pull_first` need on the nodes, and builds_pull() has not seen to yet. */
json_t *builds_find_pulls(const Builds *builds, const GPtrArray *plans);

/* On all nodes at once. `timeout` is for each pull, or 0. The manager must have no HttpTick. */
bool builds_pull(Builds *builds, const json_t *pulls, int64_t timeout, Diagnostics *failures);

/* Removes the copies that an applied plan says it would. A failure is only a warning. */
void builds_clean_up(Builds *builds, const Plan *plan, Diagnostics *warnings);
