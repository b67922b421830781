/* What the parts of apply_plan() share. */
#pragma once

#include "base/each.h"
#include "swarm/apply/apply.h"

#define POLL_INTERVAL (200 * MILLISECOND)

typedef struct Watch Watch;

typedef struct {
    Engine *engine;
    const Plan *plan;
    const ApplyOptions *options;
    int64_t deadline;
    Diagnostics *failures;

    GHashTable *jobs; /* by Step */
    GQueue ready;
    unsigned active;
    unsigned stage;
    bool stopped;   /* no more steps are started */
    bool cancelled; /* by the user */

    json_t *ids[KINDS]; /* by name, of the objects that exist by now */
    json_t *written;    /* by name, the last spec written to each service */
    json_t *removed;    /* as keys, the IDs of the objects removed */
} ApplyRun;

/* A step being carried out. */
typedef struct {
    ApplyRun *run;
    const Step *step;
    unsigned blockers;    /* earlier steps that are not done yet */
    GPtrArray *followers; /* of StepJob */
    bool done;

    int64_t started;
    int64_t version;    /* of the object, to send with an update */
    unsigned attempts;  /* whose outcome was not known */
    bool announced;     /* its wait has been reported */
    json_t *created;    /* the network that it made, as {"ID", "Spec"} */
    GError *last_error; /* of the write, while its outcome is checked */
} StepJob;

/* steps.c: starts a job's requests, which end in a call to job_finish(). */
void job_start(StepJob *job);

/* apply.c: `error` is NULL for success. */
void job_finish(StepJob *job, const GError *error);

/* apply.c: each step needs its job first. Then those of the run's stage can be carried out. */
void run_add_jobs(ApplyRun *run, const GPtrArray *steps);
void run_stage(ApplyRun *run, const GPtrArray *steps);

/* put_back.c: after a failure, creates again what was removed for a write that was not made. */
void put_back(ApplyRun *run);

/* watch.c: one watch lasts over all stages, so that no failure or start is counted twice. */
Watch *watch_new(ApplyRun *run);
void watch_free(Watch *watch);

/* watch.c: by name, the live specs of the services that were seen to fail. */
json_t *watch_failed(const Watch *watch);

/* watch.c: until the services have met their Needs. The last wait ends with the stability watch. */
void watch_until(Watch *watch, const StageWait *wait, bool is_last);
