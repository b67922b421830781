/* Rehearsed plans: against an engine, or against a snapshot that was taken of one. */
#pragma once

#include "swarm/stack/stack.h"

/* Reads the tasks of other stacks if the plan has a use for them, and rehearses it. */
bool stack_rehearse(Engine *engine, Plan *plan, GError **error);

/*
 * The whole cluster, with facts about its services' images and about `images`, which may be NULL.
 * `warnings` takes what could not be looked up.
 */
Snapshot *stack_take_snapshot(Stack *stack, Engine *engine, char *const *images,
                              Diagnostics *warnings, GError **error);

/* Takes over `snapshot`, which is of the whole cluster. It does no I/O. */
Plan *stack_plan_offline(const Desired *desired, Snapshot *snapshot, const StackOptions *options);
