/*
 * All that a worker needs to run one task.
 *
 * It is made on the loop's thread and read on the worker's, so it shares no memory with the state.
 */
#pragma once

#include "serve/store/state.h"

typedef struct {
    char *id;
    json_t *spec;
    json_t *aliases; /* NULL on the default bridge, which has no service discovery */
} AssignedNetwork;

/* A secret or a config. */
typedef struct {
    Kind kind;
    char *name;
    json_t *target; /* the reference's "File": Name, UID, GID and Mode */
    char *data;     /* base64 */
    bool is_template;
} AssignedFile;

typedef struct {
    json_t *task;        /* the task's record, whose Spec is its service's */
    json_t *context;     /* for its templates */
    const char *name;    /* of its container; points into `context` */
    GPtrArray *networks; /* of AssignedNetwork, default route first; empty in host mode */
    GPtrArray *files;    /* of AssignedFile */
    char *registry_auth; /* may be NULL */
    char *error;         /* why it cannot have a container, or NULL */
} Assignment;

Assignment *assignment_new(const State *state, const json_t *task);
void assignment_free(Assignment *assignment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Assignment, assignment_free)

/* Whether a task's record says that it should run, now or later. */
bool assignment_task_should_run(const json_t *task);
