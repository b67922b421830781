/* A host's folder under certs.d, as Docker reads it. */
#pragma once

#include "base/error.h"

typedef struct {
    GString *authorities; /* every *.crt, joined */
    GPtrArray *clients;   /* the path of each pair of a *.cert and a *.key, without the ending */
} Certificates;

Certificates certificates_new(void);
void certificates_clear(Certificates *certificates);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Certificates, certificates_clear)

/* Adds what `directory`/`host` holds, in the order of the names. It need not exist. */
bool certificates_add(Certificates *certificates, const char *directory, const char *host,
                      GError **error);
