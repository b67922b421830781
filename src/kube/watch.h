/*
 * A copy of a collection that is kept up to date: a list, and then a watch from its version.
 *
 * A watch that ends goes on from the last event or bookmark. If that version is gone, the
 * collection is listed again. Once the first list has been read, no failure ends it.
 */
#pragma once

#include "kube/client.h"

typedef struct {
    json_t *objects; /* by UID; NULL until the first list has been read */
    GError *error;   /* why the copy is out of date, or NULL */
    bool ended;      /* it was stopped, or the first list failed */

    /* Private. */
    Kube *kube;
    char *path, *version;
    GString *pending;
    unsigned failures;
    bool has_events;
    Cancel stop;
} KubeWatch;

/* `path` has a query, such as a label selector. */
KubeWatch *kube_watch_start(Kube *kube, const char *path);
void kube_watch_stop(KubeWatch *watch);

/* Only after kube_run() has returned. */
void kube_watch_free(KubeWatch *watch);
