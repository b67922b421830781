/* A kubeconfig user's credentials: headers, and a client certificate. */
#pragma once

#include "kube/config.h"

typedef struct {
    GPtrArray *headers;      /* "Name: value" */
    char *certificate, *key; /* PEM, or NULL */
    int64_t expiry;          /* by clock_now(); 0 if it is valid until the server refuses it */
    bool renewable;          /* obtaining it again may give new credentials */
} KubeIdentity;

/* Reads the user's files, or runs the user's exec plugin. */
KubeIdentity *kube_identity_obtain(const KubeConfig *config, GError **error);
void kube_identity_free(KubeIdentity *identity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KubeIdentity, kube_identity_free)
