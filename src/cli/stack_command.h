/* What the verbs on one stack share: load, connect, plan, show, ask, lock, apply. */
#pragma once

#include "cli/progress.h"
#include "cli/verbs.h"
#include "swarm/stack/saved_plan.h"

typedef struct {
    const Invocation *invocation;
    StackOptions options;
    Diagnostics *problems; /* all that have been printed */
    Diagnostics *found;    /* since then */
    Progress *progress;
    char *author;

    SavedPlan *saved;
    LoadedStack *loaded;
    Desired *named; /* only the name, for a verb that takes no files */
    DockerSettings *settings;
    Engine *engine;
    GError *engine_error; /* why there is none; errors in the files are reported first */
    Stack *stack;
    Plan *plan;
} StackCommand;

StackCommand stack_command_new(const Invocation *invocation);
void stack_command_clear(StackCommand *command);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StackCommand, stack_command_clear)

ComposeInput stack_command_input(const Invocation *invocation);

/* Prints what has been found, and `error` if there is one. Returns whether all is still well. */
bool stack_command_report(StackCommand *command, const GError *error);

/* These report what they find, and return false if it stops the command. */
bool stack_command_load(StackCommand *command);
bool stack_command_connect(StackCommand *command);
bool stack_command_plan(StackCommand *command);
bool stack_command_show(StackCommand *command, const Plan *plan);

/* Connects and reads the stack, for a verb that only looks. NULL after a failure is reported. */
Snapshot *stack_command_read(StackCommand *command);

bool stack_command_will_ask(const StackCommand *command, const Plan *plan);

/* Does nothing without --json. `result` may be NULL. */
void stack_command_print_json(const StackCommand *command, const char *result);

/* What a verb that writes says. */
typedef struct {
    const char *question; /* "Apply these changes?" */
    const char *success;  /* after the stack's name: "is up to date" */
} Wording;

/* stack_apply.c: plans if `loaded`, asks, locks, applies, and prints how it ended. */
ExitStatus stack_command_deploy(StackCommand *command, bool loaded, const Wording *wording);
