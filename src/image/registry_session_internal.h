/* Requests to one repository of a registry, with the login that it asks for. */
#pragma once

#include "image/registry.h"

typedef struct {
    const Image *image;
    const RegistryAccess *access;
    const char *scheme;  /* that the registry answered on; NULL before it has */
    char *authorization; /* a whole header, once the registry has asked for one */
} RegistrySession;

void registry_session_clear(RegistrySession *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RegistrySession, registry_session_clear)

/* The body at /v2/REPOSITORY/`collection`/`name`, where the name is a digest or a tag. */
GBytes *registry_session_get(RegistrySession *session, const char *collection, const char *name,
                             GError **error);
