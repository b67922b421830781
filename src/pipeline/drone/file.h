/*
 * A Drone pipeline file, read for one build: checked, with variables put in, and with all that the
 * build's facts decide already decided.
 */
#pragma once

#include "document/origins.h"
#include "pipeline/conditions.h"

/* All containers of a pod start together. This is what keeps one waiting for its turn. */
typedef enum {
    GATE_NONE,  /* it has nothing to wait for */
    GATE_SHELL, /* a script in front of its commands, which needs no help from outside the pod */
    GATE_HELD,  /* it may have no shell, so the kubelet cannot create it until berth lets it */
} Gate;

typedef enum { FAILURE_COUNTS, FAILURE_IGNORED, FAILURE_ENDS_ALL } FailurePolicy;

/* A step, a service or the clone. */
typedef struct {
    json_t *spec;
    const char *name;
    unsigned number; /* from 1, among those that may run */
    char *container;
    char *host_name; /* of one that is detached; may be NULL */
    Gate gate;
    GPtrArray *awaits; /* of PipelineStep */
    RunsOn runs;
    FailurePolicy failure;
    bool is_clone, detached, privileged;
} PipelineStep;

typedef struct {
    json_t *spec;
    const char *name;
    unsigned number;   /* from 1 */
    char *left_out;    /* why it does not run in this build; what follows `runs` is then not set */
    GPtrArray *awaits; /* of Pipeline */
    RunsOn runs;

    char *platform;    /* as platform_parse() gives it */
    json_t *selector;  /* labels that a node must have, besides those of the platform */
    bool beta_labels;  /* the platform goes by beta.kubernetes.io/ */
    char *volume_path; /* where the workspace's volume is mounted */
    char *workspace;
    json_t *variables; /* the build's, and its own */
    GPtrArray *steps;  /* of PipelineStep */
    json_t *omissions; /* a sentence for each step that `when` leaves out of this build */
} Pipeline;

typedef struct {
    GPtrArray *pipelines; /* of Pipeline */
    Origins *origins;
} PipelineFile;

typedef struct {
    const json_t *variables; /* from build_variables() */
    char *const *only;       /* the pipelines to run; NULL for all */
    const char *clone_image; /* NULL for Drone's */
    bool trusted;
} PipelineOptions;

PipelineFile *pipeline_file_load(const char *path, const PipelineOptions *options,
                                 Diagnostics *diagnostics);
PipelineFile *pipeline_file_parse(const char *text, const char *name,
                                  const PipelineOptions *options, Diagnostics *diagnostics);
void pipeline_file_free(PipelineFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PipelineFile, pipeline_file_free)

static inline bool pipeline_is_for_windows(const Pipeline *pipeline)
{
    return g_str_has_prefix(pipeline->platform, "windows/");
}
