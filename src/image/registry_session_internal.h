/* Requests to one registry, over connections that stay open, with the login that it asks for. */
#pragma once

#include "http/client.h"
#include "image/registry.h"

typedef struct {
    const Image *image;
    const RegistryAccess *access;
    const char *scheme;  /* that the registry answered on; NULL before it has */
    char *authorization; /* a whole header, once the registry has asked for one */
    GHashTable *clients; /* by origin */
} RegistrySession;

void registry_session_clear(RegistrySession *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RegistrySession, registry_session_clear)

typedef struct {
    GError *error; /* set if no reply came */
    long status;
    GBytes *body;
    GHashTable *headers; /* as in HttpReply; NULL if no reply came */
    char *proxy;
} RegistryReply;

/* A request, which owns its texts, and then its reply. */
typedef struct {
    const char *method; /* NULL is GET */
    char *url;
    char *authorization; /* a whole header; may be NULL, as may the next two */
    char *body;
    const HttpRequest *like; /* borrowed; gives a body of any kind, and one more header */
    RegistryReply reply;
} RegistryCall;

/* registry_transport.c */
RegistryCall *registry_call_new(const char *method, const char *url, const char *authorization);
void registry_call_free(RegistryCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RegistryCall, registry_call_free)

/* registry_transport.c: by its name in lower case. NULL if the reply has none. */
const char *registry_call_header(const RegistryCall *call, const char *name);

/* registry_transport.c: sends them together, as they are. One that times out ends the others. */
void registry_send_all(RegistrySession *session, RegistryCall *const *calls, size_t count);

/* registry_login.c: those of a 401 that berth can answer, best first. */
json_t *registry_challenges(const RegistryCall *refused);

/* registry_login.c: "repository:PATH:pull". */
char *registry_pull_scope(const Image *image);

/*
 * registry_login.c: the request for a token with these scopes. If the challenge can be answered
 * without one, or not at all, it is NULL, and `authorization` is set to the header or to NULL.
 */
RegistryCall *registry_token_call(const RegistrySession *session, const json_t *challenge,
                                  const json_t *scopes, char **authorization);

/* registry_login.c: the header from the reply to that request, or NULL. */
char *registry_token_header(const RegistryCall *call);

/* registry_login.c: the header that a repository has accepted before, by RegistryAccess.notes. */
const char *registry_login_find(const RegistryAccess *access, const Image *image);
void registry_login_store(const RegistryAccess *access, const Image *image, const char *header);

/* registry_session.c: a request for /v2/REPOSITORY/`collection`/`name`, with the login so far. */
RegistryCall *registry_session_call(const RegistrySession *session, const char *method,
                                    const Image *image, const char *collection, const char *name);

/* registry_session.c: sends such a request once. The first also finds out whether there is TLS. */
void registry_session_try(RegistrySession *session, RegistryCall *call);

/* registry_session.c: also follows redirects and logs in. Fails unless the status is then 2xx. */
bool registry_session_run(RegistrySession *session, RegistryCall *call, GError **error);

/* The body at /v2/REPOSITORY/`collection`/`name`, where the name is a digest or a tag. */
GBytes *registry_session_get(RegistrySession *session, const char *collection, const char *name,
                             GError **error);

/*
 * Any request, such as a PUT. Its path is an absolute one or a whole URL, and it may have one
 * header. Returns the status, or 0; and sets `location` if that is given.
 */
long registry_session_send(RegistrySession *session, const HttpRequest *request, char **location,
                           GError **error);
