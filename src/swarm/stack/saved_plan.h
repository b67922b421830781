/*
 * Saved plans: stored data, described in docs/stored-data.md.
 *
 * A saved plan holds no spec and no content. It says where the files are, what was learnt about
 * images, and the plan's outline. Applying it plans again from those, and goes on only if the
 * outline is the same.
 */
#pragma once

#include "compose/compose.h"
#include "swarm/stack/group.h"

/* A plan of one stack has the first, which every release can apply. */
enum { SAVED_PLAN_OF_STACK = 1, SAVED_PLAN_OF_PROJECT = 2 };

/* How to load the same again. */
typedef struct {
    ComposeInput compose;
    const char *project; /* the path of its file, or NULL */
    const char *environment;
    char *const *stacks; /* those of the project that were chosen */
} PlanSource;

/* `variables` is as in ComposeModel. Replaces the file atomically, with mode 0600. */
bool saved_plan_write(const char *path, const PlanSource *source, const json_t *variables,
                      const StackOptions *options, const GPtrArray *plans, GError **error);

typedef struct {
    json_t *json;
    json_t *stacks; /* the part of `json` about each stack, by name */
    PlanSource source;
    char *const *skip_jobs, *const *rebuild;
    GPtrArray *lists; /* what those point to */
} SavedPlan;

/* `environment` gives the variables that were too secret to save. */
SavedPlan *saved_plan_read(const char *path, char *const *environment, GError **error);
void saved_plan_free(SavedPlan *saved);

/* Sets the options that the plan was made with. */
void saved_plan_configure(const SavedPlan *saved, StackOptions *options);
void saved_plan_assume(const SavedPlan *saved, StackGroup *group);

/* Fails unless `plans` do exactly what was saved, on the same swarm. */
bool saved_plan_check(const SavedPlan *saved, const GPtrArray *plans, GError **error);
