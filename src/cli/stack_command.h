/* The course that the verbs on a stack share: load, connect, plan, show, ask, lock, apply. */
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
    LoadedStack *project;
    Desired *named; /* stands in for a project, where a verb takes no files */
    DockerSettings *settings;
    Engine *engine;
    GError *engine_fault; /* why there is none; a fault in the files comes first */
    Stack *stack;
    Plan *plan;
} Deployment;

Deployment deployment_new(const Invocation *invocation);
void deployment_clear(Deployment *deployment);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Deployment, deployment_clear)

ComposeInput deployment_input(const Invocation *invocation);

/* Prints what has been found, and `error` if there is one. Returns whether all is still well. */
bool deployment_report(Deployment *deployment, const GError *error);

/* These report what they find, and return false if it stops the deployment. */
bool deployment_load(Deployment *deployment);
bool deployment_connect(Deployment *deployment);
bool deployment_plan(Deployment *deployment);
bool deployment_show(Deployment *deployment, const Plan *plan);

/* Connects and reads the stack, for a verb that only looks. NULL after a failure is reported. */
Snapshot *deployment_read(Deployment *deployment);

bool deployment_will_ask(const Deployment *deployment, const Plan *plan);

/* Does nothing without --json. `result` may be NULL. */
void deployment_print_json(const Deployment *deployment, const char *result);

/* What a verb that writes says. */
typedef struct {
    const char *question; /* "Apply these changes?" */
    const char *success;  /* after the stack's name: "is up to date" */
} Wording;

/* stack_apply.c: plans if `loaded`, asks, locks, applies, and prints how it ended. */
ExitStatus deployment_conclude(Deployment *deployment, bool loaded, const Wording *wording);
