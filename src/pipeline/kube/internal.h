/*
 * What the files that run pipelines share.
 *
 * Nothing here blocks. Callbacks only record replies. After each reply, and ten times a second,
 * every job looks at the known state and takes its next action. So a missed event does no harm.
 */
#pragma once

#include "kube/log.h"
#include "kube/watch.h"
#include "pipeline/kube/run.h"

typedef struct PipelineJob PipelineJob;

typedef struct {
    const PipelineRun *run;
    KubeWatch *pods;
    GPtrArray *jobs; /* of PipelineJob, one for each pipeline */
    json_t *failed;  /* names of pipelines */
    bool warned_of_watch;
} Runner;

/* Something that keeps a pod or a container from starting. */
typedef struct {
    int64_t since; /* 0 while there is none */
    bool warned;
} StartFailure;

typedef enum { POD_REQUESTED, POD_CREATED, POD_SCHEDULED, POD_ACCEPTED } PodProgress;

typedef enum { STEP_RUN_PENDING, STEP_RUN_ACTIVE, STEP_RUN_DONE } StepRunState;

/* One step's run. */
typedef struct {
    PipelineJob *job;
    const PipelineStep *step;
    StepRunState state;
    bool wanted;        /* its `when` matched the status when it became active */
    bool in_background; /* it is detached, and has not been seen to end */
    StartFailure start_failure;
    KubeLog *log;
} StepRun;

typedef enum {
    JOB_WAITING,  /* for other pipelines */
    JOB_CREATING, /* the Job, and then the Secret */
    JOB_RUNNING,
    JOB_DRAINING, /* reading the rest of the logs */
    JOB_REMOVING,
    JOB_TERMINATING, /* until the pod of an aborted job has stopped */
    JOB_DONE,
} JobPhase;

/* One pipeline's run. */
struct PipelineJob {
    Runner *runner;
    const Pipeline *pipeline;
    PipelineOutcome *outcome;
    JobPhase phase;
    int64_t started, phase_started;
    bool aborted;
    Cancel stop_requests; /* cancels the requests that matter only while it runs */

    Manifests manifests;
    bool may_exist; /* the Job may have been created */
    json_t *pod;    /* as last seen */
    bool pod_is_gone;

    PodProgress progress;
    StartFailure start_failure;
    char *warning;      /* the latest event, if that is a warning */
    int64_t next_query; /* for events */
    bool is_querying;

    StepRun *step_runs;         /* in the order of the steps */
    json_t *failed;             /* names of steps */
    bool halted;                /* no more steps are to start */
    json_t *annotations, *sent; /* annotations for the pod: as they should be, and as last sent */
    bool is_sending;
    unsigned failed_sends;
};

#define EACH_STEP_RUN(step_run, job)                                                               \
    for (StepRun * (step_run) = (job)->step_runs;                                                  \
         (step_run) < (job)->step_runs + (job)->pipeline->steps->len; (step_run)++)

/* In job.c. */
PipelineJob *pipeline_job_new(Runner *runner, PipelineOutcome *outcome);
void pipeline_job_free(PipelineJob *job);
void pipeline_job_advance(PipelineJob *job);
void pipeline_job_abort(PipelineJob *job, RunResult result);
G_GNUC_PRINTF(4, 5)
void pipeline_job_note(const PipelineJob *job, const PipelineStep *step, NoteKind kind,
                       const char *format, ...);

/* In step_sequence.c. Returns whether every step is done. */
bool step_sequence_advance(PipelineJob *job);

/* In start_failure.c. Whether to stop waiting for the pod, or for a step's container. */
bool start_failure_ends_pod(PipelineJob *job);
bool start_failure_ends_step(StepRun *step_run, const json_t *status);

/* In pod_status.c. Whether one container's `status` says that it waits because of an error. */
bool pod_status_is_start_error(const json_t *status);

/* Whether any container of the pod has a state such as "running". */
bool pod_status_has_container(const json_t *pod, const char *state);
