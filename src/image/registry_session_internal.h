/* Requests to one repository of a registry, with the login that it asks for. */
#pragma once

#include "http/client.h"
#include "image/registry.h"

typedef struct {
    const Image *image;
    const RegistryAccess *access;
    const char *scheme;  /* that the registry answered on; NULL before it has */
    char *authorization; /* a whole header, once the registry has asked for one */

    const HttpRequest *request; /* only during registry_session_send() */
} RegistrySession;

void registry_session_clear(RegistrySession *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RegistrySession, registry_session_clear)

/* The body at /v2/REPOSITORY/`collection`/`name`, where the name is a digest or a tag. */
GBytes *registry_session_get(RegistrySession *session, const char *collection, const char *name,
                             GError **error);

/*
 * Any request, after a first registry_session_get(). Its path is an absolute one or a whole URL,
 * and it may have one header. Returns the status, or 0; and sets `location` if that is given.
 */
long registry_session_send(RegistrySession *session, const HttpRequest *request, char **location,
                           GError **error);
