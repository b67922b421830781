/*
 * What git knows of a checkout, which may be a bare repository. Each function gives NULL if there
 * is no git, no checkout or no answer. `checkout` is a directory, or NULL.
 */
#pragma once

#include <stdint.h>

/* "refs/heads/main" */
char *checkout_head(const char *checkout);

char *checkout_origin(const char *checkout);

/* A commit in a `format` of git log. */
char *checkout_commit(const char *checkout, const char *revision, const char *format);

/* "main", if the checkout has recorded it. */
char *checkout_default_branch(const char *checkout);

/* The same from a remote, by its name or URL. The user is never asked for a password. */
char *checkout_ask_default_branch(const char *checkout, const char *remote, int64_t timeout);
