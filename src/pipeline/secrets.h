/* The values for from_secret: loading them, checking their uses, and masking them in text. */
#pragma once

#include "pipeline/model.h"

#define SECRET_MASK "******"

/* If there are secrets of these names, the clone logs in with them. */
#define SECRET_GIT_USER "DRONE_NETRC_USERNAME"
#define SECRET_GIT_PASSWORD "DRONE_NETRC_PASSWORD"

typedef struct {
    json_t *values;   /* by name */
    GPtrArray *parts; /* of char: the lines of the values */
} Secrets;

/*
 * `files` have NAME=VALUE lines, and may be encrypted with sops or age. `names` are variables of
 * `environment`. Each list may be NULL.
 */
Secrets *secrets_load(char *const *files, char *const *names, char *const *environment,
                      Diagnostics *diagnostics);
void secrets_free(Secrets *secrets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Secrets, secrets_free)

/* Warns of secrets that the pipelines use and that were not given: as in Drone, they are empty. */
void secrets_check(const Secrets *secrets, const PipelineFile *file, Diagnostics *diagnostics);

/* The pipeline's image_pull_secrets merged into one Docker config, {"auths": ...}, or NULL. */
json_t *secrets_registry_logins(const Secrets *secrets, const Pipeline *pipeline);

/* `cut` says that `text` is only the start of a line, and so may end in half a secret. */
char *secrets_mask(const Secrets *secrets, const char *text, bool cut);
