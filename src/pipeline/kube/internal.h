/*
 * What the files that run pipelines share. Private.
 *
 * Nothing here waits. Replies only record what they say; after each, and ten times a second, every
 * stage looks at all that is known and takes the next move. So a missed event costs nothing.
 */
#pragma once

#include "kube/log.h"
#include "kube/watch.h"
#include "pipeline/kube/run.h"

typedef struct Stage Stage;

typedef struct {
    const PipelineRun *run;
    KubeWatch *pods;
    GPtrArray *stages; /* of Stage, one for each pipeline */
    json_t *failed;    /* names of pipelines */
    bool warned_of_watch;
} Runner;

/* Something that keeps a pod or a container from starting. */
typedef struct {
    int64_t since; /* 0 while there is none */
    bool told;
} StartFailure;

typedef enum { POD_ORDERED, POD_MADE, POD_PLACED, POD_TAKEN_UP } PodProgress;

typedef enum { TURN_AHEAD, TURN_COME, TURN_OVER } TurnState;

/* A step's part in a stage. */
typedef struct {
    Stage *stage;
    const PipelineStep *step;
    TurnState state;
    bool wanted; /* by the status when its turn came */
    StartFailure obstacle;
    KubeLog *log;
} StepRun;

typedef enum {
    STAGE_WAITING,  /* for other pipelines */
    STAGE_CREATING, /* the Job, and then the Secret */
    STAGE_RUNNING,
    STAGE_DRAINING, /* the last of the logs */
    STAGE_REMOVING,
    STAGE_LEAVING, /* until a pod that was cut short has stopped */
    STAGE_OVER,
} StagePhase;

/* One pipeline's run. */
struct Stage {
    Runner *runner;
    const Pipeline *pipeline;
    PipelineOutcome *outcome;
    StagePhase phase;
    int64_t started, phase_started;
    bool cut_short;
    Cancel stop_requests; /* those that matter only while it runs */

    Manifests manifests;
    bool may_exist; /* the Job */
    json_t *pod;    /* as last seen */
    bool pod_is_gone;

    PodProgress progress;
    StartFailure obstacle;
    char *warning;      /* the latest event, if that is a warning */
    int64_t next_query; /* for events */
    bool is_querying;

    StepRun *turns;      /* by step number, less one */
    json_t *failed;      /* names of steps */
    bool halted;         /* no more steps are to start */
    json_t *news, *sent; /* annotations for the pod: as they should be, and as last sent */
    bool is_sending;
    unsigned failed_sends;
};

#define EACH_TURN(turn, stage)                                                                     \
    for (StepRun * (turn) = (stage)->turns;                                                        \
         (turn) < (stage)->turns + (stage)->pipeline->steps->len; (turn)++)

/* In job.c. */
Stage *stage_new(Runner *runner, PipelineOutcome *outcome);
void stage_free(Stage *stage);
void stage_advance(Stage *stage);
void stage_cut_short(Stage *stage, RunResult result);
G_GNUC_PRINTF(4, 5)
void stage_say(const Stage *stage, const PipelineStep *step, NoteKind kind, const char *format,
               ...);

/* In step_sequence.c. Returns whether every step is over. */
bool turns_advance(Stage *stage);

/* In start_failures.c. Whether the pod, or a step's container with this status, must be given up.
 */
bool obstacles_stop_pod(Stage *stage);
bool obstacles_stop_turn(StepRun *turn, const json_t *status);

/* Whether a container is waiting for something worse than time. */
bool obstacles_meet(const json_t *status);

/* Whether any container of the pod has a state such as "running". */
bool pod_has_container(const json_t *pod, const char *state);
