/*
 * A client of the Kubernetes API.
 *
 * Requests are queued with kube_send() and carried out by kube_run(), on the calling thread. One
 * that is throttled or lost is sent again, so every write must be safe to repeat. Credentials are
 * renewed when they expire or are refused.
 */
#pragma once

#include "base/cancel.h"
#include "kube/config.h"

typedef struct Kube Kube;

/* `config` must outlive the client. `timeout` is that of each request, in nanoseconds. */
Kube *kube_new(const KubeConfig *config, int64_t timeout, GError **error);
void kube_free(Kube *kube);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kube, kube_free)

/* "`api`/namespaces/NAMESPACE/`rest`". The names in `rest` must need no escaping. */
G_GNUC_PRINTF(3, 4) char *kube_path(const Kube *kube, const char *api, const char *rest, ...);

#define KUBE_CORE "/api/v1"
#define KUBE_BATCH "/apis/batch/v1"

typedef struct {
    const char *method; /* NULL is GET; a PATCH is a JSON merge patch */
    const char *path;
    const json_t *body;
    int64_t delay;        /* nanoseconds before it starts */
    const Cancel *cancel; /* may be NULL */

    /* Takes the reply's body as it comes. A stream that fails is its sender's to resume. */
    void (*on_data)(const char *chunk, size_t size, void *data);
} KubeRequest;

typedef struct {
    const GError *error; /* no reply, or the message of the server's Status */
    long status;         /* 0 without a reply */
    json_t *json;
    const char *warning; /* from the server, or NULL */
} KubeReply;

/* Called exactly once, and only from within kube_run(). */
typedef void KubeDone(const KubeReply *reply, void *data);

void kube_send(Kube *kube, const KubeRequest *request, KubeDone *done, void *data);

/* Reads a whole collection, page by page. The reply is the last page, with every item. */
void kube_list(Kube *kube, const KubeRequest *request, KubeDone *done, void *data);

/*
 * Returns when every request, including those that callbacks add, has ended. `tick`, which may be
 * NULL, is called whenever something has happened, and at least ten times a second.
 */
void kube_run(Kube *kube, void (*tick)(void *data), void *data);

/* How long to wait after this number of failures in a row, in nanoseconds. */
int64_t kube_backoff(unsigned failures);
