/* The course of every write to a stack: plan, lock, plan again, apply, and undo a failure. */
#pragma once

#include "swarm/stack/saved_plan.h"

typedef enum {
    DEPLOY_UNCHANGED,
    DEPLOY_APPLIED,
    DEPLOY_REFUSED, /* nothing of the plan was written */
    DEPLOY_FAILED,
    DEPLOY_ROLLED_BACK, /* it failed, and `atomic` took it back */
    DEPLOY_UNDO_FAILED,
} DeployResult;

/* Why a plan is up for approval. */
typedef enum {
    APPROVAL_FIRST,
    APPROVAL_CHANGED, /* the cluster changed before the lock was taken, and so did the plan */
    APPROVAL_UNDO,
} Approval;

typedef struct {
    /* Also gets a plan with errors, to report them; such a plan is never applied. */
    bool (*approve)(const Plan *plan, Approval approval, void *data);
    void *data;

    const SavedPlan *saved; /* if set, any other plan is refused */
    int64_t lock_timeout;
    int64_t timeout; /* of an apply; 0 for no limit */
    bool detach;
    bool atomic;
    const Cancel *cancel; /* after a cancel, nothing is undone */
} DeployOptions;

/*
 * The stack's options must have `to_apply`. `plan` gets the last plan made, other than an undo, or
 * NULL; the caller frees it before the stack. The lock is held until the stack is freed.
 */
DeployResult stack_deploy(Stack *stack, const DeployOptions *options, Plan **plan,
                          Diagnostics *problems);

bool deploy_succeeded(DeployResult result);

/* The `result` of --json. */
const char *deploy_result_name(DeployResult result);
