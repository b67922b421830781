/*
 * What is wanted and what was found, into what would change and the steps that change it.
 *
 * Planning does no I/O. Changes are for people to read; steps are the requests that carry them out.
 */
#pragma once

#include "spec/desired.h"
#include "spec/diff.h"
#include "spec/snapshot.h"

typedef enum { ACTION_CREATE, ACTION_UPDATE, ACTION_REPLACE, ACTION_REMOVE } Action;

/* "maybe" is for what the engine hides: stored credentials, and secrets that another tool made. */
typedef enum { RESTARTS_NO, RESTARTS_MAYBE, RESTARTS_YES } Restarts;

typedef struct {
    Kind kind;
    Action action;
    char *name;           /* for a new version of a config or secret, the logical one */
    const Wanted *wanted; /* NULL for a removal */
    const json_t *live;   /* NULL for a creation */
    json_t *spec;         /* what is written, with references by name; NULL for a removal */
    GPtrArray *differences;
    Restarts restarts;
    GPtrArray *notes; /* phrases: what happens to tasks, and why */
} Change;

typedef enum {
    STEP_CREATE,
    STEP_UPDATE,
    STEP_REMOVE,
    STEP_AWAIT_TASKS, /* until the tasks of the services removed before it have ended */
    STEP_JOIN,        /* does nothing; one step for many to wait on */
} StepType;

typedef struct {
    StepType type;
    Kind kind;
    const json_t *live;
    json_t *spec;
    GBytes *data;
    GPtrArray *after; /* the Steps that must be done first */
    bool late;        /* clean-up, which waits until the rollout has succeeded */
    bool quiet;       /* bookkeeping, which no Change stands for */
    bool claims_port; /* one that an earlier step released, and the engine may still hold */
} Step;

typedef struct {
    bool prune;
    bool resume;  /* write a service although its rollout is paused */
    bool destroy; /* remove all of the stack; nothing may be wanted */
    bool with_registry_auth;
} PlanOptions;

typedef struct {
    const Desired *desired;
    Snapshot *snapshot;
    PlanOptions options;
    GPtrArray *changes;
    GPtrArray *steps; /* each comes after those that it waits on; none if a problem is an error */
    Diagnostics *problems;
    json_t *watched; /* the services for apply to wait for, by name: true if it writes them */
} Plan;

/* Takes over `snapshot`. `desired` must outlive the plan. */
Plan *plan_new(const Desired *desired, Snapshot *snapshot, const PlanOptions *options);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

const char *action_name(Action action);
const char *step_name(const Step *step);

/* The object that `plan --json` prints. `plan` is NULL if it failed before there was one. */
json_t *plan_to_json(const Plan *plan, const Diagnostics *problems, bool reveal);
