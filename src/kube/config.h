/*
 * Which Kubernetes cluster to use, and as which user. The order is kubectl's: a named kubeconfig,
 * those in KUBECONFIG, ~/.kube/config, or else the cluster that berth runs in.
 *
 * No message quotes a token or a key.
 */
#pragma once

#include "base/diagnostics.h"
#include "base/error.h"
#include "base/json.h"

typedef struct {
    const char *file, *context, *namespace; /* each may be NULL */
    char *const *environment;
} KubeChoice;

typedef struct {
    json_t *cluster, *user; /* as a kubeconfig has them, but with absolute paths */
    char *namespace;
    char **environment;
} KubeConfig;

KubeConfig *kube_config_load(const KubeChoice *choice, Diagnostics *diagnostics);
void kube_config_free(KubeConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KubeConfig, kube_config_free)

/* Sets `pem` to what `section` has under "KEY-data" or in the file under "KEY", or to NULL. */
bool kube_config_pem(const json_t *section, const char *key, char **pem, GError **error);

/* A small file of a kubeconfig, such as a token, without the white space around it. */
char *kube_config_read(const char *path, GError **error);

/* Whether a name is a DNS label, as that of a namespace must be. */
bool kube_is_label(const char *name);
