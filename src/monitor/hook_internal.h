/* The hook: whether a request is from someone who has the secret, and passing that on. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Hook Hook;

Hook *hook_start(const char *secret, void (*on_hook)(void *data), void *data);

/* Takes NULL. */
void hook_stop(Hook *hook);

/* For the body of one request, which is hashed as it arrives, and never held or parsed. */
GHmac *hook_new_hmac(const Hook *hook);

/* A header of the request, or NULL. */
typedef const char *HeaderLookup(const char *name, void *request);

bool hook_has_proof(HeaderLookup *lookup, void *request);
bool hook_verify(const Hook *hook, GHmac *body, HeaderLookup *lookup, void *request);

/* Has on_hook called: at once, or after too many, once for all that came within a second. */
void hook_fire(Hook *hook);
