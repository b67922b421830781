/* A stack's whole operations against one engine: read, plan, lock, apply. */
#pragma once

#include "swarm/apply/apply.h"
#include "swarm/plan/history/restore.h"

typedef enum { RESOLVE_ALWAYS, RESOLVE_CHANGED, RESOLVE_NEVER } ResolveImage;

/* Anything but "changed" and "never" is "always". */
ResolveImage resolve_image_parse(const char *name);

/* Where what is wanted comes from. But for the first, the Desired gives only the stack's name. */
typedef enum { GOAL_DESIRED, GOAL_HISTORY, GOAL_AS_IS } Goal;

typedef struct {
    PlanOptions plan;
    ResolveImage resolve_image;

    Goal goal;
    Restore restore;   /* for GOAL_HISTORY */
    char *const *only; /* for GOAL_AS_IS: the keys of services; NULL for all */

    /*
     * The plan is to be applied. It may then wait for a stack that is being removed, and have the
     * engine compare secrets that another tool made. Otherwise it sends nothing but GETs.
     */
    bool to_apply;

    Observer observer;
} StackOptions;

/* "user@host", for PlanOptions.author. */
char *stack_author(void);

typedef struct Stack Stack;

/* The arguments must outlive the stack, which must outlive its plans. */
Stack *stack_new(Engine *engine, const DockerSettings *settings, const Desired *desired,
                 const StackOptions *options, Diagnostics *warnings);

/* Also releases the lock. */
void stack_free(Stack *stack);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stack, stack_free)

/* Has later plans use these facts about images and salts for secrets, as a Snapshot has them. */
void stack_assume(Stack *stack, const json_t *images, const json_t *fingerprints);

/*
 * NULL if the cluster cannot be read. A plan may have problems of its own. A later plan assumes
 * what this one learnt, so that it differs only where the cluster has changed.
 */
Plan *stack_plan(Stack *stack, GError **error);

/* The cluster, to look at. Fails with ERROR_NOT_FOUND if it has nothing of the stack. */
Snapshot *stack_read(Stack *stack, GError **error);

/* Puts the facts about each of these images, given once, in `snapshot`. */
void stack_look_up_images(Stack *stack, const json_t *references, Snapshot *snapshot);

/* The stack as a file that plans empty. */
json_t *stack_export(Stack *stack, GError **error);
