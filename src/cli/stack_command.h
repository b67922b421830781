/* What the verbs on stacks share: find them, load, connect, plan, show, ask, lock, apply. */
#pragma once

#include "cli/progress.h"
#include "cli/verbs.h"
#include "project/project.h"
#include "swarm/apply/image_finder.h"
#include "swarm/stack/saved_plan.h"

typedef struct {
    const Invocation *invocation;
    StackOptions options;
    Diagnostics *problems; /* all that have been printed */
    Diagnostics *found;    /* since then */
    Progress *progress;
    char *author, *run;

    SavedPlan *saved;
    PlanSource source;
    Project *project;    /* NULL if the command is about one stack on its own */
    LoadedStack *loaded; /* that stack, for a verb that takes files */
    GPtrArray *named;    /* for any other verb, a Desired with only the name for each stack */

    DockerSettings *settings;
    Engine *engine;
    GError *engine_error; /* why there is none; errors in the files are reported first */
    StackGroup *group;
    GPtrArray *plans;
    GHashTable *results; /* by stack, how its apply ended */
} StackCommand;

StackCommand stack_command_new(const Invocation *invocation);
void stack_command_clear(StackCommand *command);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StackCommand, stack_command_clear)

/* Prints what has been found, and `error` if there is one. Returns whether all is still well. */
bool stack_command_report(StackCommand *command, const GError *error);

/* All that follow report what they find, and return false or NULL if it stops the command. */

/* stack_source.c: loads the files of the stack, or of the project's chosen stacks. */
bool stack_command_load(StackCommand *command);

/* stack_source.c: fills in `named`, which is empty if there is no project and no operand. */
bool stack_command_name(StackCommand *command);

/* stack_source.c: the same, but there must be a stack, or a project. */
bool stack_command_need_names(StackCommand *command);

/* stack_source.c: after those, the file of --cluster, or else the project's, if it has one. */
ClusterSource stack_command_cluster_file(const StackCommand *command);

/* stack_source.c: those in `named`, as a sorted array. */
json_t *stack_command_names(const StackCommand *command);

/* Tries once, however often it is called, and reports nothing. */
bool stack_command_open_engine(StackCommand *command);
bool stack_command_connect(StackCommand *command);

/* Makes `group`, of the stacks that were loaded or named. Without an engine, it is for offline
 * plans. */
void stack_command_group(StackCommand *command);

bool stack_command_show(StackCommand *command, const GPtrArray *plans);

/* For a verb that looks at one stack: names it and connects. */
const char *stack_command_one(StackCommand *command);

/* The same, and reads it. */
Snapshot *stack_command_read(StackCommand *command, const char **stack);

/* After stack_command_connect(). */
ImageFinder *stack_command_image_finder(const StackCommand *command);

bool plans_have_changes(const GPtrArray *plans);
bool stack_command_will_ask(const StackCommand *command, const GPtrArray *plans);

/* Does nothing without --json, or `plan --format markdown`. `result` may be NULL. */
void stack_command_print_json(const StackCommand *command, const char *result);

/* What a verb that writes says. */
typedef struct {
    const char *question; /* "Apply these changes?" */
    const char *success;  /* after the stack's name: "is up to date" */
} Wording;

/* stack_apply.c: if the stacks were `found`, plans, asks, locks, applies, and says how it ended. */
ExitStatus stack_command_deploy(StackCommand *command, bool found, const Wording *wording);
