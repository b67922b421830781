/* What the files behind group.h and deploy.h share. */
#pragma once

#include "base/each.h"
#include "swarm/apply/image_finder.h"
#include "swarm/apply/read_cluster.h"
#include "swarm/spec/service.h"
#include "swarm/stack/group.h"
#include "swarm/stack/lock.h"

typedef struct {
    const Desired *desired;
    bool unlisted;                 /* the project owns it, and no longer lists it */
    json_t *images, *fingerprints; /* what its plans have learnt, as a Snapshot has them */
    json_t *secret_matches;        /* of the last read */
    Admission admission;
    Lock *lock;
} Stack;

struct StackGroup {
    Engine *engine;
    StackOptions options;
    Diagnostics *warnings;
    ImageFinder *images;
    Builds *builds; /* NULL for an undo, which makes do with the images that are there */
    GPtrArray *stacks;
    GHashTable *by_name;
    Snapshot *cluster;  /* as it was last read */
    json_t *tasks;      /* the cluster's, by stack */
    GPtrArray *derived; /* each Desired that came from the cluster */
    GStringChunk *causes;
};

/* group.c: takes over `images`, which may be NULL. */
StackGroup *group_new_without_builds(Engine *engine, ImageFinder *images,
                                     const StackOptions *options, Diagnostics *warnings);

/* group.c */
Stack *group_find(const StackGroup *group, const char *name);

/* group.c: the cluster as the stack's plan sees it. */
Snapshot *stack_view(const StackGroup *group, const Stack *stack);

/* images.c: starts a look-up for each of the stack's images that `policy` asks about. */
void stack_ask_images(StackGroup *group, Stack *stack, const Desired *desired, ResolveImage policy);

/* images.c: finds out whether the images that are new to their services need the user's login. */
void group_check_privacy(const StackGroup *group);

/* images.c: gives the stack those facts of a saved snapshot that an engine would be asked for. */
void stack_take_images(const StackGroup *group, Stack *stack);

/* read.c: reads all that the plans go by. See StackOptions.to_apply. */
bool group_read(StackGroup *group, GError **error);

/* read.c: takes over `cluster`, as what was read. */
void group_set_cluster(StackGroup *group, Snapshot *cluster);

/* read.c: whether the cluster is still as `plans` found it, but for locks. False if in doubt. */
bool group_plans_hold(StackGroup *group, const GPtrArray *plans);

/* selection.c: the Stacks to plan, by what was read. See StackOptions.whole. */
GPtrArray *group_select(StackGroup *group, GError **error);

/* admission.c: whether these rehearsed plans stand, and need not be made again. */
bool group_admit(const StackGroup *group, const GPtrArray *plans);

/* admission.c */
bool group_must_lock(const StackGroup *group, const Plan *plan);
bool group_waits_for(const StackGroup *group, const Plan *plan);

/* desired_source.c: the result belongs to the group. It also sets some of `options`. */
const Desired *stack_desire(StackGroup *group, Stack *stack, PlanOptions *options, GError **error);

/* maintenance.c: these turn a stack as it is into what their Touch wants of it. */
bool desire_scaled(Desired *desired, const json_t *replicas, GError **error);
void desire_balanced(Desired *desired, const Snapshot *cluster, Diagnostics *warnings);
void desire_promoted(Desired *desired, const Snapshot *cluster);

/* locks.c: locks the stack of each plan that has work. `more` says whether any was not locked. */
bool group_lock(StackGroup *group, const GPtrArray *plans, int64_t timeout, bool *more,
                GError **error);
void group_unlock(StackGroup *group);
