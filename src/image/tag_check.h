/*
 * Asking one registry which digests many tags stand for, with HEAD requests that go out together.
 * Registries count none of those as a pull. An answer is the registry's word, and is not verified.
 */
#pragma once

#include "image/registry.h"

typedef enum {
    TAG_UNKNOWN, /* no reply, or one that says nothing: a redirect, a fault, a limit */
    TAG_FOUND,
    TAG_MISSING,
    TAG_REFUSED, /* with this login, or without one */
} TagState;

typedef struct {
    Image *image; /* if it has a digest, that is checked in place of its tag */
    char *auth;   /* may be NULL */
    TagState state;
    char *digest; /* for TAG_FOUND */
} TagCheck;

/* NULL if the reference does not parse. */
TagCheck *tag_check_new(const char *reference, const char *auth);
void tag_check_free(TagCheck *check);

/*
 * All `checks` are of one registry. `access` needs notes, and its `auth` is not used. Once the
 * registry has been out of reach, the notes say so, and it is not asked again.
 */
void tag_checks_run(const GPtrArray *checks, const RegistryAccess *access);
