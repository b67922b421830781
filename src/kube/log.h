/* A container's log, line by line. A broken stream is opened again, and no line comes twice. */
#pragma once

#include "kube/client.h"

#define KUBE_LINE_LIMIT (1024 * 1024)

/* `cut` says that the line went on past the limit. A NUL has become a space. */
typedef void KubeLine(const char *text, bool cut, void *data);

typedef struct KubeLog KubeLog;

KubeLog *kube_log_follow(Kube *kube, const char *pod, const char *container, KubeLine *on_line,
                         void *data);

/* Reads what the container has written up to now, and then ends. */
void kube_log_finish(KubeLog *log);

/* Ends without reading any more. */
void kube_log_abandon(KubeLog *log);

bool kube_log_has_ended(const KubeLog *log);

/* Why a log that has ended may lack lines, or NULL. */
const GError *kube_log_error(const KubeLog *log);

/* Only after kube_run() has returned. */
void kube_log_free(KubeLog *log);
