/*
 * Running a file's pipelines on a cluster: each as a Job, as soon as those that it depends on have
 * ended. Everything that is created is removed, even after a cancellation.
 */
#pragma once

#include "kube/client.h"
#include "pipeline/kube/manifests.h"

typedef enum { NOTE_OUTPUT, NOTE_PROGRESS, NOTE_WARNING, NOTE_FAILURE } NoteKind;

/* Secrets are masked in `text` already. */
typedef struct {
    NoteKind kind;
    const Pipeline *pipeline; /* NULL if it is about the whole run */
    const PipelineStep *step; /* NULL if it is about the whole pipeline */
    const char *text;
} RunNote;

typedef enum {
    RESULT_SKIPPED,
    RESULT_BLOCKED, /* by a dependency that berth cannot run */
    RESULT_SUCCESS,
    RESULT_FAILURE,
    RESULT_TIMED_OUT,
    RESULT_CANCELLED,
} RunResult;

typedef struct {
    const Pipeline *pipeline;
    RunResult result;
    char *node;     /* NULL if it got none */
    char *platform; /* that node's */
    int64_t time;   /* nanoseconds */
} PipelineOutcome;

typedef struct {
    Kube *kube;
    PipelineFile *file;
    RunSettings settings;
    int64_t start_timeout; /* for a pod or a step that cannot start, in nanoseconds */
    int64_t node_timeout;  /* for a pod to get a node that may not exist yet; 0 if it must exist */
    int64_t registry_timeout;
    const Cancel *cancel;
    void (*on_note)(const RunNote *note, void *data);
    void *data;
    json_t *nodes; /* set by pipeline_run_check(), if they can be read; the caller releases them */
} PipelineRun;

/* Whether there is a node for each pipeline, and each image exists for it. Creates nothing. */
bool pipeline_run_check(PipelineRun *run, char *const *environment, Diagnostics *diagnostics);

/* A PipelineOutcome for each pipeline. Fails only before anything is created. */
GPtrArray *pipeline_run_execute(const PipelineRun *run, GError **error);
