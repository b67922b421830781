/* Pipelines and their steps, resolved for one build. drone/ reads them, and kube/ runs them. */
#pragma once

#include "document/origins.h"
#include "pipeline/conditions.h"

/* All containers of a pod start together. A gate makes a step wait for those that it depends on. */
typedef enum {
    GATE_NONE,  /* it has nothing to wait for */
    GATE_SHELL, /* a script before its commands, which needs no help from outside the pod */
    GATE_HELD,  /* for images without a shell: the kubelet cannot create it until berth allows */
} Gate;

/* What happens when a step fails: Drone's `failure`. */
typedef enum {
    FAILURE_FAIL,      /* the pipeline fails, and steps that are running continue */
    FAILURE_IGNORE,    /* the pipeline does not fail */
    FAILURE_FAIL_FAST, /* the pipeline fails, and is stopped at once */
} FailurePolicy;

/* A step, a service or the clone. */
typedef struct {
    json_t *spec;
    const char *name;
    unsigned number; /* from 1, among those that may run */
    char *container;
    char *host_name; /* only if it is detached; may be NULL */
    Gate gate;
    GPtrArray *dependencies; /* of PipelineStep */
    RunsOn runs;
    FailurePolicy failure;
    bool is_clone, is_service, detached, privileged;
} PipelineStep;

typedef struct Pipeline Pipeline;

struct Pipeline {
    json_t *spec;
    const char *name;
    unsigned number; /* from 1 */
    char *left_out; /* why it does not run in this build; then the members after `runs` are unset */
    bool unsupported;        /* it is left out only because berth cannot run its type */
    const Pipeline *blocker; /* such a one that it depends on; then it runs only after a failure */
    GPtrArray *dependencies; /* of Pipeline */
    RunsOn runs;

    char *platform;    /* as platform_parse() returns it */
    json_t *selector;  /* labels that a node must have, besides those of the platform */
    bool beta_labels;  /* the platform's labels start with beta.kubernetes.io/ */
    char *volume_path; /* where the workspace's volume is mounted */
    char *workspace;
    json_t *variables;     /* those of the build and of this pipeline */
    GPtrArray *steps;      /* of PipelineStep */
    json_t *skipped_steps; /* a sentence for each step that `when` leaves out of this build */
};

typedef struct {
    GPtrArray *pipelines; /* of Pipeline */
    Origins *origins;
} PipelineFile;

void pipeline_step_free(PipelineStep *step);
void pipeline_free(Pipeline *pipeline);

static inline bool pipeline_is_for_windows(const Pipeline *pipeline)
{
    return g_str_has_prefix(pipeline->platform, "windows/");
}

/* `name` as a part of the name of a Kubernetes object: at most `limit` of a-z, 0-9 and "-". */
char *pipeline_slug(const char *name, size_t limit);
