/*
 * The manager's state. A file here uses only files on its own line or above, and never in a cycle:
 *
 *   refusal.c, task.c, capacity.c, users.c        questions about a task; indexes of the state
 *   store.c, task_store.c, task_json.c, ports.c   changes to objects, tasks and published ports
 *   scheduler/                                    chooses nodes
 *   orchestrator/                                 creates and stops tasks
 *   api/                                          checks requests and carries them out
 *   manager.c, persistence.c                      loading and saving
 *   feasibility.c, forecast.c, census.c           reports on tasks
 */
#pragma once

#include "base/each.h"
#include "swarm/manager/manager.h"
#include "swarm/spec/service.h"

/* The objects of one kind. Names are unique whatever their case. */
typedef struct {
    json_t *by_id;
    json_t *by_name; /* in lower case */
} Index;

typedef struct Capacity Capacity;
typedef struct Users Users;

struct Manager {
    ManagerHooks hooks;
    int64_t version; /* the last one given out */
    Index objects[KINDS];
    json_t *nodes;        /* by ID */
    GHashTable *tasks;    /* by service ID, arrays of Task, the oldest first */
    GHashTable *task_ids; /* the same Tasks, by their own ID */

    /* Indexes, each built when it is needed: see store_drop_indexes(). */
    Capacity *capacity;
    Users *users;

    /* With real agents only: see persistence.h. */
    json_t *changed;  /* as keys, the IDs of what the caller has yet to save */
    json_t *due;      /* by service ID, when it is next to be orchestrated */
    json_t *unplaced; /* as keys, the IDs of the services whose tasks wait for room */
};

/* Specs use nanoseconds, and ManagerHooks.now microseconds. A negative value becomes 0. */
static inline int64_t in_microseconds(int64_t nanoseconds)
{
    return MAX(nanoseconds, 0) / 1000;
}

static inline json_t *store_get(const Manager *manager, Kind kind, const char *id)
{
    return json_object_get(manager->objects[kind].by_id, id);
}

/* NULL if the service has none. */
static inline GPtrArray *tasks_of(const Manager *manager, const char *service_id)
{
    return g_hash_table_lookup(manager->tasks, service_id);
}
