/* Questions about a checkout, which the user's own git answers. */
#pragma once

#include <stdbool.h>

/* git's output. NULL if there is no git or no checkout, or if the command fails. */
char *git_output(const char *checkout, const char *const *arguments);

typedef struct {
    char *id;   /* NULL for none */
    bool dirty; /* the files are not just those of the commit */
} GitCommit;

/*
 * The commit of the checkout that holds the first of `files`, which end with NULL. It is dirty if a
 * tracked file has changed, or if git does not track one of `files`.
 */
GitCommit git_commit_of(char *const *files);
