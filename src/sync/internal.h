/*
 * What the files behind sync.h share.
 *
 * The record (swarm/spec/sync_record.h) has an entry for each stack. A pass reaches a verdict on
 * each, and writes those that are news. Whoever changes the record tells people of the change, so
 * each is told once, however many syncs run and however often they start.
 */
#pragma once

#include "base/each.h"
#include "project/project.h"
#include "sync/checkout.h"
#include "sync/notifier.h"
#include "sync/sync.h"

#define CAUSE_SYNC "sync" /* of its revisions */

#define INFO NULL
#define WARNING (&(const Severity){SEVERITY_WARNING})
#define ERROR (&(const Severity){SEVERITY_ERROR})

/* An engine, for one thread. It is made again when the target changes. */
typedef struct {
    json_t *target;
    DockerSettings *settings;
    Engine *engine;
} TargetConnection;

struct Sync {
    const SyncOptions *options;
    char *directory, *author;
    char *repository; /* fit to be shown */
    Checkout *checkout;
    Notifier *notifier;
    TargetConnection connection, for_status;

    CheckedOut files;
    json_t *problems;      /* of the last pass, and of no one stack */
    json_t *warnings;      /* as keys, those of the last plans */
    json_t *images;        /* by stack, what was last found out about its images */
    json_t *waiting_since; /* by stack, when a pass first found its tasks not yet ready */
    int64_t tags_checked;
    char *quiet; /* a digest of the cluster, if the same files need no plan while it holds */
    int64_t clock_offset; /* seconds by which the engine's clock is ahead */
    bool has_claimed;     /* the record has had this sync's branch */

    /* Other threads use these, so they change under the mutex. The values are never edited. */
    GMutex mutex;
    GCond wakeup;
    bool woken, jobs_changed; /* signals to the passes, and to the scheduler */
    json_t *target; /* {"project", "environment", "host", "context"}; NULL until it is known */
    json_t *record; /* as last read or written; under `report_only`, the only one */
    json_t *view;   /* the members of the record that this process knows better */
};

typedef struct {
    Sync *sync;
    bool checks_tags;
    Diagnostics *problems; /* of no one stack */
    bool failed;           /* one of them kept it from reaching its verdicts */
    bool must_repeat;      /* its verdicts may change although the files and the cluster do not */
    const char *commit;    /* that it got as far as checking out, or NULL */
    json_t *verdicts;      /* by stack: see entry_update() */
    json_t *listed;        /* as keys, the project's stacks; NULL if the project did not load */
} Pass;

typedef enum {
    STATE_SYNCED,
    STATE_DIFFERS,
    STATE_APPLYING,
    STATE_HELD,
    STATE_BLOCKED, /* by a stack before it, which is in one of the states below */
    STATE_FAILED,  /* its release was tried */
    STATE_REFUSED, /* its plan has an error */
    STATE_INVALID, /* its files do not load */
} StackState;

/* sync.c */
G_GNUC_PRINTF(4, 5)
void sync_log(const Sync *sync, const Severity *severity, const char *stack, const char *format,
              ...);

/* sync.c: takes over `value`, as one of the members that other threads use. */
void sync_share(Sync *sync, json_t **member, json_t *value);

/* sync.c: waits until `due` by clock_now(), a cancel, or the signal. Returns and clears that. */
bool sync_await(Sync *sync, bool *signal, int64_t due);
void sync_signal(Sync *sync, bool *signal);

/* sync.c: for another thread, a copy of the target, or NULL. */
json_t *sync_target(Sync *sync);

/* sync.c: Unix seconds, by the engine's clock. */
int64_t sync_now(const Sync *sync);

/* pass.c: returns as sync_run(). */
bool pass_run(Sync *sync, bool woken);

/* pass.c: adds `error` to the problems, and marks the pass as failed. Returns false. */
bool pass_fail(Pass *pass, const GError *error);

/* pass.c: the same for each error of `stack`; or, if that is NULL, for each that is of none. */
void pass_fail_with(Pass *pass, const Diagnostics *problems, const char *stack);

/* memory.c: fails if the record is a newer berth's, or a sync of another branch has taken over. */
bool memory_check(const Sync *sync, GError **error);

/* scheduler.c: runs the schedules until a cancel, or under `once` starts those that are due. */
void scheduler_run(Sync *sync);

/* reconcile.c: checks out, plans and applies. Returns whether it must start again at once. */
bool reconcile(Pass *pass);

/* One deploy of a pass. */
typedef struct {
    Pass *pass;
    const Project *project;
    Diagnostics *warnings, *failures;
    json_t *unchecked; /* by reference, why its registry did not answer */
    bool must_restart;
} Reconciliation;

/* deploy.c */
void reconciliation_deploy(Reconciliation *run, StackGroup *group);

/* admission.c: an Admitter, whose data is a Reconciliation. It notes a verdict on each stack. */
Admission admit(const Plan *plan, const Snapshot *cluster, void *data);

/* admission.c: whether facts as in Snapshot.images say that the registry gave no answer. */
bool image_is_unchecked(const json_t *facts);

/* summary.c: a fingerprint of all that the plan's stack is to be, salted like `like`. */
char *release_fingerprint(const Plan *plan, const char *like);

/* summary.c: these two are for the record, and have no value of a field and no line of a log. */
json_t *summarize_plan(const Plan *plan);
json_t *summarize_problems(const Sync *sync, const Diagnostics *problems, const char *stack);

/* summary.c: logs the lines that this leaves out. */
void log_details(const Sync *sync, const Diagnostics *problems, const char *stack);

/* summary.c: with its place, and with paths from the top of the repository. */
char *problem_text(const Sync *sync, const Diagnostic *problem);

/* summary.c: whether two results of summarize_problems() have the same codes. */
bool problems_are_alike(const json_t *a, const json_t *b);

/* entry.c */
json_t *verdict_new(StackState state);
StackState state_of(const json_t *entry_or_verdict);
json_t *entry_of(const json_t *record, const char *stack);

/*
 * entry.c: a verdict has the members of an entry that it sets. If it has "seen", it holds only
 * while the entry is still that: another sync may know better by now.
 */
void entry_update(json_t *record, const char *stack, const json_t *verdict, const char *commit,
                  int64_t now);

/* memory.c: `edit` changes the record. People are told of what it changes. */
bool memory_update(Sync *sync, void (*edit)(json_t *record, void *data), void *data,
                   GError **error);

/* memory.c: writes one verdict at once. */
void memory_note(Pass *pass, const char *stack, const json_t *verdict);

/* memory.c: says that this process no longer syncs its target, if it can. */
void memory_note_stop(Sync *sync);

/* memory.c: takes the record from what has been read. */
void memory_read(Sync *sync, const Snapshot *cluster);

/* events.c */
void tell_of_stacks(Sync *sync, const json_t *before, const json_t *after);
void tell_of_problems(Sync *sync, const json_t *before, const json_t *after);

/* target.c: takes the engine and the owner from the project. */
bool target_set(Sync *sync, const Project *project, GError **error);
Owner target_owner(const json_t *target);

/* target.c: the target and the problems outlast the process, in a file beside the checkout. */
void target_recall(Sync *sync);
void target_save(const Sync *sync);

/* target.c: `target` may be NULL, which is an error. */
Engine *target_connect(TargetConnection *connection, const SyncOptions *options, json_t *target,
                       const Cancel *cancel, GError **error);
void target_disconnect(TargetConnection *connection);
