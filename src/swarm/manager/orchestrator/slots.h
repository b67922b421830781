/* The places in which a service should have a task: numbers or, for a global one, nodes. */
#pragma once

#include "swarm/manager/task.h"

/* No service gets more at once, so that a slip of the finger cannot exhaust the memory. */
#define MOST_SLOTS 100000

typedef struct {
    int64_t number;
    const char *node_id; /* for a global service */
    GPtrArray *tasks;    /* the oldest first */
} Slot;

/* The service's Slots. Tasks that belong in none are added to `surplus`, which may be NULL. */
GPtrArray *slots_of(const Manager *manager, const json_t *service, GPtrArray *surplus);

/* NULL for a slot that never had a task. */
Task *slot_newest(const Slot *slot);

/*
 * Going back from an update that started first, the task to return to may never have stopped.
 * Makes such a task the slot's newest, and returns whether there was one.
 */
bool slot_prefer_survivor(const Manager *manager, const Slot *slot, const json_t *service);
