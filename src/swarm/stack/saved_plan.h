/*
 * Saved plans: stored data, described in docs/stored-data.md.
 *
 * A saved plan holds no spec and no content. It says where the files are, what was learnt about
 * images, and the plan's outline. Applying it plans again from those, and goes on only if the
 * outline is the same.
 */
#pragma once

#include "swarm/convert/convert.h"
#include "swarm/stack/stack.h"

#define SAVED_PLAN_FORMAT 1

/* Replaces the file atomically, with mode 0600. */
bool saved_plan_write(const char *path, const ComposeInput *input, const LoadedStack *project,
                      const StackOptions *options, const Plan *plan, GError **error);

typedef struct {
    json_t *json;
    ComposeInput input; /* to load its files with */
    char *const *skip_jobs;
    GPtrArray *lists; /* what those point to */
} SavedPlan;

/* `environment` gives the variables that were too secret to save. */
SavedPlan *saved_plan_read(const char *path, char *const *environment, GError **error);
void saved_plan_free(SavedPlan *saved);

/* Sets the options that the plan was made with. */
void saved_plan_configure(const SavedPlan *saved, StackOptions *options);
void saved_plan_assume(const SavedPlan *saved, Stack *stack);

/* Fails unless `plan` does exactly what was saved, on the same swarm. */
bool saved_plan_check(const SavedPlan *saved, const Plan *plan, GError **error);
