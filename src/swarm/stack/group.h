/* Stacks of one swarm that are read and planned together. A stack on its own is a group of one. */
#pragma once

#include "swarm/apply/apply.h"
#include "swarm/images/builds.h"
#include "swarm/plan/history/restore.h"

/* Anything but "changed" and "never" is "always". */
ResolveImage resolve_image_parse(const char *name);

typedef enum {
    GOAL_DESIRED,
    GOAL_IMAGES, /* only the images that are built from source */

    /* What is wanted comes from the cluster, and a Desired gives only the stack's name. */
    GOAL_HISTORY,
    GOAL_AS_IS,
} Goal;

typedef struct {
    bool left_out; /* the stack stays as it is, and has no plan */
    bool resumes;  /* it is planned again with PlanOptions.resume */

    /*
     * The revision of an apply that was cut off, or 0. The stack is then locked and waited for even
     * if it has no change, and an undo goes back to before that revision.
     */
    int64_t unfinished;
} Admission;

/*
 * For a caller that decides stack by stack. The others are planned again without one that it leaves
 * out, so it may be asked about a stack several times. A stack with no change is not waited for.
 */
typedef struct {
    Admission (*admit)(const Plan *plan, const Snapshot *cluster, void *data); /* NULL takes all */
    void *data;
} Admitter;

typedef struct {
    PlanOptions plan;
    ResolveImage resolve_image;
    BuildOptions build;

    Goal goal;
    Restore restore;        /* for GOAL_HISTORY */
    char *const *only;      /* for GOAL_AS_IS: the keys of services; NULL for all */
    const json_t *replicas; /* for TOUCH_SCALE: a number by each service's key */

    /* For a project: all stacks that it lists, as in base/order.h. Otherwise NULL. */
    const json_t *order;

    /*
     * The user chose no stack, and so the whole project. A prune or a destroy then also takes the
     * stacks that it no longer lists, and a rollback takes only those of its last run.
     */
    bool whole;

    /*
     * The plans are to be applied. They may then wait for a stack that is being removed, and have
     * the engine compare secrets that another tool made. Otherwise nothing but GETs are sent.
     */
    bool to_apply;

    Admitter admitter;
    Observer observer;
} StackOptions;

/* "user@host", for PlanOptions.author. */
char *stack_author(void);

typedef struct StackGroup StackGroup;

/* The arguments must outlive the group, which must outlive its plans. */
StackGroup *group_new(Engine *engine, const DockerSettings *settings, const StackOptions *options,
                      Diagnostics *warnings);

/* Also releases the locks. */
void group_free(StackGroup *group);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackGroup, group_free)

/* `desired` must outlive the group. Only a project's group may have more than one. */
void group_add(StackGroup *group, const Desired *desired);

/* Has a stack's later plans use these facts about images and salts for secrets. */
void group_assume(StackGroup *group, const char *name, const json_t *images,
                  const json_t *fingerprints);

/*
 * Rehearsed Plans, each after those that it depends on. NULL if the cluster cannot be read; a plan
 * may have problems of its own. Later plans assume what these have learnt, so that they differ only
 * where the cluster has changed.
 */
GPtrArray *group_plan(StackGroup *group, GError **error);

/* The same against a snapshot of the whole cluster, with no I/O. The group needs no engine. */
GPtrArray *group_plan_offline(StackGroup *group, Snapshot *cluster, GError **error);
