/* The course of every write to stacks: plan, lock, plan again, apply, and undo a failure. */
#pragma once

#include "swarm/stack/saved_plan.h"

typedef enum {
    DEPLOY_UNCHANGED,
    DEPLOY_APPLIED,
    DEPLOY_REFUSED,     /* nothing of the plan was written */
    DEPLOY_HELD_BACK,   /* likewise, since a stack before it failed */
    DEPLOY_ROLLED_BACK, /* it failed, and `atomic` took it back */
    DEPLOY_FAILED,
    DEPLOY_UNDO_FAILED,
} DeployResult;

/* Why plans are up for approval. */
typedef enum {
    APPROVAL_FIRST,
    APPROVAL_CHANGED, /* the cluster changed before the locks were taken, and so did the plans */
    APPROVAL_UNDO,    /* of one stack, while others may still be rolling out */
} Approval;

typedef struct {
    /* Also gets plans with errors, to report them; then none of them is applied. */
    bool (*approve)(const GPtrArray *plans, Approval approval, void *data);

    /* Once for each plan that was approved, as soon as its result is known. May be NULL. */
    void (*ended)(const Plan *plan, DeployResult result, void *data);
    void *data;

    const SavedPlan *saved; /* if set, any other plans are refused */
    int64_t lock_timeout;
    int64_t timeout; /* of each stack's apply; 0 for no limit */
    bool detach;
    bool atomic;          /* takes back each stack that fails, and no other */
    const Cancel *cancel; /* after a cancel, nothing is undone */

    /* Around each stack's apply, while its lock is held. They get `data`, and may be NULL. */
    void (*starting)(const Plan *plan, void *data);
    void (*finishing)(const Plan *plan, DeployResult result, void *data);
} DeployOptions;

/*
 * The group's options must have `to_apply`. Stacks that do not depend on each other roll out
 * together. `plans` gets the last plans made, other than for an undo, or NULL; the caller frees
 * them before the group.
 */
DeployResult group_deploy(StackGroup *group, const DeployOptions *options, GPtrArray **plans,
                          Diagnostics *problems);

bool deploy_succeeded(DeployResult result);

/* The `result` of --json. */
const char *deploy_result_name(DeployResult result);
