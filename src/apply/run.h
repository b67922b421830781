/* What the parts of apply_plan() share. Private to this folder. */
#pragma once

#include "apply/apply.h"
#include "base/each.h"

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
    bool stopped; /* no more steps are started */

    json_t *ids[KINDS]; /* by name, of the objects that exist by now */
    json_t *written;    /* by name, the last spec written to each service */
    json_t *removed;    /* as keys, the IDs of the services removed */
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
    GError *last_error; /* of the write, while its outcome is checked */
} Job;

/* steps.c: starts a job's requests, which end in a call to job_finish(). */
void job_start(Job *job);

/* apply.c: `error` is NULL for success. */
void job_finish(Job *job, const GError *error);

/* watch.c: one watch lasts over all stages, so that no failure or start is counted twice. */
Watch *watch_new(Run *run);
void watch_free(Watch *watch);

/* watch.c: until `services` have met their Needs. The last wait ends with the stability watch. */
void watch_until(Watch *watch, const json_t *services, bool is_last);
