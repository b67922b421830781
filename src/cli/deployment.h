/* The course that plan, apply and destroy share: load, connect, plan, show, ask, apply. */
#pragma once

#include "cli/progress.h"
#include "cli/verbs.h"
#include "compose/compose.h"
#include "stack/stack.h"

typedef struct {
    const Invocation *invocation;
    StackOptions options;
    Diagnostics *problems; /* all of them, from the files to the rollout */
    Progress *progress;

    Project *project;
    const Desired *desired;
    DockerSettings *settings;
    Engine *engine;
    Stack *stack;
    Plan *plan;
} Deployment;

Deployment deployment_new(const Invocation *invocation);
void deployment_clear(Deployment *deployment);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Deployment, deployment_clear)

ComposeInput deployment_input(const Invocation *invocation);

/* These print what they find, and return false if it stops the deployment. */
bool deployment_load(Deployment *deployment);
bool deployment_plan(Deployment *deployment);

/* Asks `question`, applies the plan if there is one to apply, and prints how it ended. */
ExitStatus deployment_conclude(Deployment *deployment, bool planned, const char *question);

/* Does nothing without --json. `result` may be NULL. */
void deployment_print_json(const Deployment *deployment, const char *result);
