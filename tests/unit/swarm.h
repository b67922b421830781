/* A manager for the unit tests. JSON is written as for parse_json(). */
#pragma once

#include "support.h"
#include "swarm/manager/persistence.h"

typedef struct {
    Manager *manager;
    unsigned ids;
    int64_t now; /* Unix microseconds */
    ManagerHooks host;
    json_t *records;
    Refusal refusal; /* of the last write */
} Swarm;

/* With an ingress network, and `nodes` nodes: n1, n2 and so on, each with 4 CPUs and 4 GiB. */
Swarm *swarm_new(ManagerHooks host, int nodes);
void swarm_free(Swarm *swarm);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Swarm, swarm_free)

#define INSTANT ((ManagerHooks){145, .instant_agents = true})
#define PATIENT ((ManagerHooks){145})

/* In `settings`, each member's name is a dotted path. "T." and "C." stand for the usual ones. */
void swarm_node(Swarm *swarm, const char *id, const char *settings);

/* These return the HTTP status, and orchestrate. A service has an image unless it says otherwise.
 */
int swarm_create(Swarm *swarm, Kind kind, const char *name, const char *settings);
int swarm_update(Swarm *swarm, Kind kind, const char *name, const char *settings);
int swarm_remove(Swarm *swarm, Kind kind, const char *name);
int swarm_roll_back(Swarm *swarm, const char *name);

const json_t *swarm_find(const Swarm *swarm, Kind kind, const char *name);
void swarm_orchestrate(Swarm *swarm);

/* Lets time pass, and the manager keep its appointments. */
void swarm_wait(Swarm *swarm, int seconds);

/* Replaces the manager with one that has only the records that it gave out. */
void swarm_restart(Swarm *swarm);

/* A service's tasks, the oldest first: "n1:running -:pending". */
char *swarm_tasks(const Swarm *swarm, const char *service);

/* Reports the state of the service's task at `index` in that list. */
bool swarm_report(Swarm *swarm, const char *service, size_t index, const char *state);
