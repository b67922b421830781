/* Keeps a swarm as the project in a git repository says, pass after pass. */
#pragma once

#include "swarm/stack/deploy.h"

/* The lists end with NULL, and may be NULL themselves. */
typedef struct {
    const char *repository;
    const char *branch; /* or a tag; NULL is the repository's default branch */
    bool verify_commits;
    const char *directory; /* for the checkout; NULL is one in the user's cache */

    const char *project;     /* the project file, from the top of the repository */
    const char *environment; /* its name, or NULL */
    char *const *variables;  /* all that the files get, as in environ */
    bool build;

    EngineChoice engine;
    int64_t request_timeout, lock_timeout, timeout;
    StackOptions stacks; /* sync adds what follows from the project */

    bool once, report_only;
    int64_t interval, tag_interval;
    const char *notify; /* a URL, or NULL. It is a secret. */

    const char *const *remedies; /* the front end's RemedyTexts */
    const Cancel *cancel;

    /* Any thread may call it. `severity` is NULL for plain news, and `stack` may be NULL. */
    void (*log)(const Severity *severity, const char *stack, const char *text, void *data);
    void *data;
} SyncOptions;

typedef struct Sync Sync;

/* `options` must outlive the result. It contacts nothing yet. */
Sync *sync_new(const SyncOptions *options, GError **error);

/* Also sends the notifications that still wait. */
void sync_free(Sync *sync);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sync, sync_free)

/*
 * Makes passes until it is cancelled, or just one. Returns whether, after the last, every stack
 * that is not held matched the repository.
 */
bool sync_run(Sync *sync);

/* Has the next pass start now, and look the images' tags up. Any thread may call it. */
void sync_wake(Sync *sync);

/* As swarm_status(), with what only this process knows. One other thread may call it. */
json_t *sync_read_status(Sync *sync);
