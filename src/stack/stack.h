/* A stack's whole operations against one engine: read, plan, apply. */
#pragma once

#include "apply/apply.h"

typedef enum { RESOLVE_ALWAYS, RESOLVE_CHANGED, RESOLVE_NEVER } ResolveImage;

typedef struct {
    PlanOptions plan;
    ResolveImage resolve_image;

    /*
     * The plan is to be applied. It may then wait for a stack that is being removed, and have the
     * engine compare secrets that another tool made. Otherwise it sends nothing but GETs.
     */
    bool to_apply;

    Observer observer;
} StackOptions;

typedef struct Stack Stack;

/* The arguments must outlive it. `warnings` takes what is amiss with the user's credentials. */
Stack *stack_new(Engine *engine, const DockerSettings *settings, const Desired *desired,
                 const StackOptions *options, Diagnostics *warnings);
void stack_free(Stack *stack);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stack, stack_free)

/* NULL if the cluster cannot be read. A plan may have problems of its own. */
Plan *stack_plan(Stack *stack, GError **error);

/* Whatever goes wrong is an error in `failures`, with the stack's secrets blanked out. */
bool stack_apply(Stack *stack, const Plan *plan, bool detach, int64_t timeout,
                 Diagnostics *failures);
