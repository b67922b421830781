/*
 * Compares what is wanted with what was found, and gives the changes and the steps to make them.
 *
 * Planning does no I/O. Changes are for people to read; steps are the requests that carry them out.
 */
#pragma once

#include "base/git.h"
#include "swarm/plan/image_change.h"
#include "swarm/spec/desired.h"
#include "swarm/spec/diff.h"
#include "swarm/spec/owner.h"

typedef struct {
    Kind kind;
    Action action;
    char *name;           /* for a new version of a config or secret, the logical one */
    const Wanted *wanted; /* NULL for a removal */
    const json_t *live;   /* NULL for a creation */
    json_t *spec;         /* what is written, with references by name; NULL for a removal or skip */
    json_t *interim;      /* of a service, a spec that is written just before that; mostly NULL */
    bool settles;         /* it must be ready with that spec, before `spec` is written */
    GPtrArray *differences;
    unsigned stage;   /* services wait for those of earlier stages that they depend on */
    GPtrArray *notes; /* phrases: what happens to tasks, and why */

    /* The rehearsal fills in these two, and adds a note of them after the first `reasons`. */
    Restarts restarts;
    TaskCounts tasks;
    guint reasons;
    const char *doubt; /* a phrase: what the engine hides, and which may still restart the tasks */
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
    unsigned stage;   /* stages run one after another; the last is the clean-up */
    bool quiet;       /* writes berth's own records, so it has no Change */
    bool claims_port; /* that an earlier step released, and the engine may still hold */
} Step;

typedef struct {
    char *service; /* its name */
    Need need;
    bool always; /* even by an apply that is detached */
} ServiceWait;

/* What apply waits for after one stage. */
typedef struct {
    GPtrArray *services; /* of ServiceWait; no service is in it twice */
} StageWait;

/* Work on a stack as it runs. It stores no revision. */
typedef enum {
    TOUCH_NONE,

    /* These write every wanted service, although its spec is as it should be. */
    TOUCH_RESTART,
    TOUCH_CREDENTIALS,

    TOUCH_SCALE,
    TOUCH_REBALANCE,
    TOUCH_RETIRE,
    TOUCH_PROMOTE,
} Touch;

/* Gives the commit that the files came from. It is asked only by a plan that makes a record. */
typedef struct {
    const GitCommit *(*find)(void *data); /* NULL for none */
    void *data;
} CommitSource;

typedef struct {
    bool prune;
    bool resume;        /* write a service although its rollout is paused */
    bool awaits_paused; /* a paused rollout that is left alone fails the wait, and not the plan */
    bool destroy;       /* remove all of the stack; nothing may be wanted */
    bool force;         /* tasks that no node can take are only a warning */
    bool with_registry_auth;
    Touch touch;
    char *const *skip_jobs; /* the keys of services; may be NULL */
    const char *retired;    /* for TOUCH_RETIRE: the key of a secret */
    bool pull_first;        /* nodes get the images before anything is written */
    int64_t canary;         /* if not 0, each update stops after so many tasks: see canary.h */

    Owner owner; /* of a project's stack */
    bool move;   /* take the stack from another owner */

    /* For the record: who applies the plan, and "apply" or "rollback to 3". May be NULL. */
    const char *author, *cause;
    const char *run;     /* the same for all stacks of one command on a project; else NULL */
    const char *message; /* the user's own words; may be NULL */
    CommitSource commit;
} PlanOptions;

typedef struct {
    const Desired *desired;
    Snapshot *snapshot;
    PlanOptions options;
    GPtrArray *changes;
    GPtrArray *steps; /* each comes after those that it waits on; none if a problem is an error */
    Diagnostics *problems;
    int64_t revision; /* the number of the record that it stores, or 0 */
    json_t *skipped;  /* by service name, the skips that it records */
    bool claims;      /* it records a new owner */

    /* By logical name, the name of the version of each config and secret that services will use. */
    json_t *chosen[KINDS];

    GPtrArray *images;   /* of ImageChange; whoever builds them adds them */
    json_t *kept_images; /* as keys, the local images that must stay on the nodes; NULL for all */

    json_t *after; /* as keys, the stacks whose plans must be applied first: see joint/joint.h */

    /*
     * A StageWait for each stage except the clean-up. Between stages it has the services that the
     * next stage depends on. The last one has all services that are watched.
     */
    GPtrArray *waits;

    const char *standalone; /* the name of its one object, if it is no stack's: see standalone.h */
} Plan;

/* Takes over `snapshot`. `desired` must outlive the plan. */
Plan *plan_new(const Desired *desired, Snapshot *snapshot, const PlanOptions *options);

/* The same, but it leaves the stack as it is. */
Plan *plan_new_empty(const Desired *desired, Snapshot *snapshot, const PlanOptions *options);

void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* Whether apply waits for any service at the end. */
bool plan_watches_services(const Plan *plan);

/* To the swarm's objects, or to images. */
bool plan_has_changes(const Plan *plan);

/* Whether the plan writes anything that needs the stack's lock. */
bool plan_has_work(const Plan *plan);

/*
 * By "kind name", digests of what each change starts from and of what it writes. Two plans with
 * the same digests do the same.
 */
json_t *plan_digests(const Plan *plan);

/* The first way in which the digests differ, as a phrase; NULL if they do not. */
char *plan_digests_difference(const json_t *before, const json_t *after);

const char *step_name(const Step *step);

/* What a report has besides the usual; never a secret. */
typedef enum {
    DETAIL_USUAL = 0,
    DETAIL_VALUES = 1 << 0, /* sensitive ones, such as the environment's */
    DETAIL_DIFFS = 1 << 1,  /* the changed lines of configs */
} Detail;

Report *plan_report(const Plan *plan, Detail detail);
