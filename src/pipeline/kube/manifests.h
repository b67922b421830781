/* A pipeline as Kubernetes objects: one Job with one pod, and a Secret if it needs any. */
#pragma once

#include "pipeline/model.h"
#include "pipeline/secrets.h"

#define LABEL_RUN "berth/run"
#define LABEL_PIPELINE "berth/pipeline" /* its number */

/* What the pipelines of one run have in common. */
typedef struct {
    const char *id;        /* of a-z and 0-9, and new for each run */
    const char *namespace; /* may be NULL */
    const Secrets *secrets;
    int64_t time_limit; /* of each pipeline, in nanoseconds */
} RunSettings;

typedef struct {
    json_t *job;
    json_t *secret; /* NULL if it needs none; it has no owner yet */
} Manifests;

/*
 * `failed` has the names of the pipelines that have failed so far, with commas between. `now` is in
 * Unix seconds.
 */
Manifests manifests_of(const Pipeline *pipeline, const RunSettings *settings, const char *failed,
                       int64_t now);
void manifests_clear(Manifests *manifests);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Manifests, manifests_clear)

/* Replaces each secret value with a mask. */
void manifests_mask(Manifests *manifests);
