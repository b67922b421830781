/* The places in which a service should have a task: numbers or, for a global one, nodes. */
#pragma once

#include "manager/task.h"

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
