/* Reaching every machine of a cluster file at once, and finding the swarm that they are in. */
#pragma once

#include "swarm/cluster/file.h"
#include "swarm/cluster/machine.h"

typedef struct {
    const ClusterFile *file;
    bool prune;
    GPtrArray *machines; /* those of the file in its order, then the swarm's unlisted nodes */

    /* All NULL if no manager of the file is in a swarm that can be read. */
    Machine *manager; /* the one that was asked */
    json_t *swarm;    /* holds the join tokens */
    json_t *services, *tasks;

    bool force; /* set by the caller: a service may lose its last node */
} Inventory;

/* Writes nothing. What goes wrong is left in each machine's `error`. */
Inventory *inventory_read(const ClusterFile *file, const MachineAccess *access, bool prune);
void inventory_free(Inventory *inventory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inventory, inventory_free)

/* How sure it is that `node` is a machine whose engine cannot say so itself; 0 for not at all. */
int inventory_likeness(const json_t *swarm, const Machine *machine, const json_t *node);

/* Whether this member is one that pruning removes. */
bool inventory_is_surplus(const Inventory *inventory, const Machine *machine);

/* Whether berth can tell the engine of this member to leave. */
bool inventory_can_make_leave(const Machine *machine);

/* The name of the service that a task belongs to. */
const char *inventory_service_name(const Inventory *inventory, const json_t *task);
