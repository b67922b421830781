/* What the files behind stack.h share. */
#pragma once

#include "base/each.h"
#include "swarm/apply/read_cluster.h"
#include "swarm/spec/service.h"
#include "swarm/stack/lock.h"
#include "swarm/stack/secrets.h"
#include "swarm/stack/stack.h"

struct Stack {
    Engine *engine;
    const DockerSettings *settings;
    const Desired *desired;
    StackOptions options;
    Diagnostics *warnings;
    json_t *registry_auth;          /* by scope; null where the user has no credentials */
    json_t *images, *fingerprints;  /* what earlier plans have learnt */
    Fingerprinting *fingerprinting; /* while the cluster is read */
    GPtrArray *derived;             /* each Desired that came from the cluster, for its plan */
    GStringChunk *causes;
    Lock *lock;
    bool destroyed;
};

/* images.c: the X-Registry-Auth for an image's registry, or NULL. Each is looked for once. */
const char *stack_registry_auth(Stack *stack, const char *reference);

/* images.c: queues one request for each distinct image that `policy` asks about. */
void stack_ask_images(Stack *stack, const Desired *desired, Snapshot *snapshot,
                      ResolveImage policy);

/* images.c: finds out whether the images that are new to their services need the user's login. */
void stack_ask_if_private(const Stack *stack, Snapshot *snapshot);

/* read.c: all that a plan goes by. See StackOptions.to_apply. */
Snapshot *stack_read_to_plan(Stack *stack, GError **error);

/* read.c: whether the cluster is still as `plan` found it, but for the lock. False if in doubt. */
bool stack_plan_holds(Stack *stack, const Plan *plan);

/* read.c: says that the swarm has no such stack. Returns false. */
bool stack_fail_unknown(const Stack *stack, GError **error);

/* desired_source.c: the result belongs to `stack`. A rollback also sets some of `options`. */
const Desired *stack_desire(Stack *stack, Snapshot *snapshot, PlanOptions *options, GError **error);
