/*
 * The shell scripts that run in a pod.
 *
 * Steps with commands wait for each other through files in a shared volume. berth passes on what
 * only Kubernetes knows, such as a plugin's result, in the pod's annotations. The downward API
 * shows those as files in a second volume.
 */
#pragma once

#include "pipeline/model.h"

#define PATH_GATES "/run/berth/turns"
#define PATH_ANNOTATIONS "/run/berth/news"

/* The pod's annotations. The first two are files in PATH_ANNOTATIONS, without the prefix. */
#define ANNOTATION_PREFIX "berth/"
#define ANNOTATION_ENDED "ended"   /* step numbers or ALL_STEPS, with spaces between */
#define ANNOTATION_FAILED "failed" /* names of steps, with commas between */
#define ANNOTATION_START "turn-%u" /* lets a GATE_HELD step start; holds the pipeline's status */
#define ALL_STEPS "all"

/* A gate's termination message. Without one, the other steps do not know that it has ended. */
#define GATE_RAN "ran"
#define GATE_SKIPPED "skipped"

/* As in Drone, this exit code ends a pipeline early, with success. */
#define EXIT_CODE_SKIP_REST 78

#define SCRIPT_VARIABLE "BERTH_SCRIPT"

/* The command that runs SCRIPT_VARIABLE. With GATE_SHELL, it waits for earlier steps first. */
json_t *script_command(const PipelineStep *step);

/* For SCRIPT_VARIABLE. NULL for a step that runs its image's own program. */
char *script_of(const Pipeline *pipeline, const PipelineStep *step);
