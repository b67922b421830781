/* A step as a container of the pipeline's pod. */
#pragma once

#include "pipeline/kube/manifests.h"

#define VOLUME_WORKSPACE "workspace"
#define VOLUME_GATES "turns"
#define VOLUME_ANNOTATIONS "news"
#define VOLUME_BY_INDEX "volume-%d" /* by its index, as the file's names may be any text */

/* A GATE_HELD step mounts the subpath in this variable. While it is empty, the kubelet waits. */
#define GATE_SUBPATH_VARIABLE "DRONE_STAGE_STATUS"

typedef struct {
    const Pipeline *pipeline;
    const RunSettings *settings;
    const char *name;   /* of the Job and of its Secret */
    const char *failed; /* as manifests_of() takes it */
    int64_t now;        /* likewise */
    json_t *secrets;    /* gets the values that the containers use */
} Pod;

json_t *container_of(const Pod *pod, const PipelineStep *step);

/* {"fieldPath": ...} for one of the pod's own annotations. */
json_t *container_annotation_ref(const char *name);
