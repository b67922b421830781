/*
 * The shell scripts that run in a pod. Private.
 *
 * Steps with commands take turns among themselves, through files in a shared volume. What only
 * Kubernetes knows, such as how a plugin ended, berth tells them through the pod's annotations,
 * which are files in another.
 */
#pragma once

#include "pipeline/drone/file.h"

#define PATH_TURNS "/run/berth/turns"
#define PATH_NEWS "/run/berth/news"

/* Annotations of the pod. The first two are files in PATH_NEWS, without the prefix. */
#define NEWS_PREFIX "berth/"
#define NEWS_ENDED "ended"   /* numbers of steps, or NEWS_ALL, with spaces between */
#define NEWS_FAILED "failed" /* names of steps, with commas between */
#define NEWS_TURN "turn-%u"  /* lets a held step start: the pipeline's status so far */
#define NEWS_ALL "all"

/* A gate's termination message. Without one of these, the other steps have not heard of its end. */
#define GATE_RAN "ran"
#define GATE_SKIPPED "skipped"

/* As in Drone, this ends a pipeline early and well. */
#define EXIT_CODE_ENOUGH 78

#define SCRIPT_VARIABLE "BERTH_SCRIPT"

/* The command that runs SCRIPT_VARIABLE, in the step's turn if it has a GATE_SHELL. */
json_t *script_runner(const PipelineStep *step);

/* For SCRIPT_VARIABLE. NULL for a step that runs its image's own program. */
char *script_of(const Pipeline *pipeline, const PipelineStep *step);
