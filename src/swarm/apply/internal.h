/* What the parts of apply_plan() share. Private to this folder. */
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
    bool cancelled; /* and that was asked for */

    json_t *ids[KINDS]; /* by name, of the objects that exist by now */
    json_t *written;    /* by name, the last spec written to each service */
    json_t *removed;    /* as keys, the IDs of the objects removed */
} Run;

/* A step being carried out. */
typedef struct {
    Run *run;
    const Step *step;
    unsigned blockers;
    GPtrArray *followers; /* of Job */
    bool done;

    int64_t started;
    int64_t version;    /* that an update is sent against */
    unsigned attempts;  /* that ended in doubt */
    bool announced;     /* its wait has been reported */
    json_t *created;    /* the network that it made, as {"ID", "Spec"} */
    GError *last_error; /* of the write, while its outcome is checked */
} Job;

/* steps.c: starts a job's requests, which end in a call to job_finish(). */
void job_start(Job *job);

/* apply.c: `error` is NULL for success. */
void job_finish(Job *job, const GError *error);

/* apply.c: each step needs its job first. Then those of the run's stage can be carried out. */
void run_add_jobs(Run *run, const GPtrArray *steps);
void run_stage(Run *run, const GPtrArray *steps);

/* put_back.c: after a failure, creates again what was removed for a write that was not made. */
void put_back(Run *run);

/* watch.c: one watch lasts over all stages, so that no failure or start is counted twice. */
Watch *watch_new(Run *run);
void watch_free(Watch *watch);

/* watch.c: by name, the live specs of the services that were seen to fail. */
json_t *watch_failed(const Watch *watch);

/* watch.c: until the services have met their Needs. The last wait ends with the stability watch. */
void watch_until(Watch *watch, const StageWait *wait, bool is_last);
