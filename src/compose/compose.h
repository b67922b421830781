/* Stack files, from the command line's names for them to the objects that they ask for. */
#pragma once

#include "swarm/spec/desired.h"

/* The lists end with NULL, and may be NULL themselves. */
typedef struct {
    const char *stack;  /* NULL takes COMPOSE_PROJECT_NAME, or the file's `name` */
    char *const *files; /* none looks for the usual names */
    char *const *env_files;
    char *const *profiles;
    char *const *only;        /* the keys of the services that are wanted; none is all */
    char *const *environment; /* as in environ */
    bool name_by_directory;   /* a stack with no name is named as Compose would, not refused */

    /* Called before the files are read, if they are so large that it takes a while. May be NULL. */
    void (*on_large)(void *data);
    void *data;
} ComposeInput;

typedef struct {
    json_t *model; /* the merged files, in long forms */
    Desired *desired;
    json_t *files;     /* the stack files that were read */
    json_t *env_files; /* those that gave the variables */
    json_t *variables; /* as keys, the names that were looked up: true if one holds a secret */
} ComposeModel;

/* Reads no cluster. Every fault goes into `diagnostics`; if one is an error, the result is NULL. */
ComposeModel *compose_load(const ComposeInput *input, Diagnostics *diagnostics);

void compose_model_free(ComposeModel *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ComposeModel, compose_model_free)

/* The model as a stack file, in the shape of `docker compose config --format json`. */
json_t *compose_model_export(const ComposeModel *project);

/* Any model as a stack file. With `desired`, what is confidential in it is blanked out. */
json_t *model_as_file(const json_t *model, const Desired *desired);
