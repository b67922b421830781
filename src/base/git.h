/* Questions about a checkout, which the user's own git answers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* git's output. NULL if there is no git or no checkout, or if the command fails. */
char *git_output(const char *checkout, const char *const *arguments);

/* The same with a time limit of its own, for a command that asks a remote. git never prompts. */
char *git_output_within(const char *checkout, const char *const *arguments, int64_t timeout);

typedef struct {
    char *id;   /* NULL for none */
    bool dirty; /* the files are not just those of the commit */
} GitCommit;

/*
 * The commit of the checkout that holds the first of `files`, which end with NULL. It is dirty if a
 * tracked file has changed, or if git does not track one of `files`.
 */
GitCommit git_commit_of(char *const *files);
