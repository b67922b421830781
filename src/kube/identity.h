/* A kubeconfig's user as what a request carries: headers, and a client certificate. Private. */
#pragma once

#include "kube/config.h"

typedef struct {
    GPtrArray *headers;      /* "Name: value" */
    char *certificate, *key; /* PEM, or NULL */
    int64_t expiry;          /* by clock_now(); 0 if it holds until the server refuses it */
    bool renewable;          /* asking again may give another */
} Identity;

/* Reads the user's files, or runs the user's exec plugin. */
Identity *identity_obtain(const KubeConfig *config, GError **error);
void identity_free(Identity *identity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Identity, identity_free)
