/*
 * The rules of a Swarm manager, as code without I/O.
 *
 * It takes and gives the Engine API's JSON, and accepts, refuses and stores what an engine of the
 * given API version would. The caller supplies the clock and the IDs. It has no consensus and gives
 * out no addresses. Nothing in it waits: persistence.h tells when a delay or a failure monitor runs
 * out.
 */
#pragma once

#include "swarm/manager/refusal.h"
#include "swarm/spec/snapshot.h"

/* A time that does not come. */
#define NEVER INT64_MAX

/* The most tasks that a slot keeps, unless its restart policy has more attempts to count. */
#define TASK_HISTORY 5

typedef struct {
    int api;             /* of the engine to behave like: 141 for 1.41 */
    bool experimental;   /* as dockerd's option, which allows plugin services */
    bool instant_agents; /* tasks reach their desired state at once, without delays */
    char *(*new_id)(void *data);
    int64_t (*now)(void *data); /* Unix microseconds */
    void *data;

    /* The caller's own check of a normalized spec, after Swarm's rules. May be NULL. */
    bool (*admit)(Kind kind, const json_t *spec, Refusal *refusal, void *data);
} ManagerHooks;

typedef struct Manager Manager;

Manager *manager_new(const ManagerHooks *hooks);
void manager_free(Manager *manager);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manager, manager_free)

/* Loads a cluster as it was found, without validation. The snapshot is not changed. */
void manager_load(Manager *manager, const Snapshot *snapshot);

/*
 * Networks, secrets, configs and services. A reference is an ID, a name or the start of an ID.
 * Objects that are returned as const are the manager's own, and last until its next write.
 */
const json_t *manager_find(const Manager *manager, Kind kind, const char *reference,
                           Refusal *refusal);

/* A copy to show, which never has a secret's data. */
json_t *manager_get(const Manager *manager, Kind kind, const char *reference, bool insert_defaults,
                    Refusal *refusal);

const json_t *manager_create(Manager *manager, Kind kind, const json_t *spec, Refusal *refusal);

typedef struct {
    const char *reference;
    int64_t version; /* that of the object when it was read */
    const json_t *spec;
    bool rollback; /* a service takes its previous spec; `spec` must be valid all the same */
} Update;

bool manager_update(Manager *manager, Kind kind, const Update *update, Refusal *refusal);
bool manager_remove(Manager *manager, Kind kind, const char *reference, Refusal *refusal);

/* `collection` is a kind's plural, "nodes" or "tasks". `filters` has arrays of texts, by name. */
json_t *manager_list(const Manager *manager, const char *collection, const json_t *filters,
                     Refusal *refusal);

/* The same without copies: the objects are only to be read, and last until the next write. */
json_t *manager_select(const Manager *manager, const char *collection, const json_t *filters,
                       Refusal *refusal);

/* {"RunningTasks", "DesiredTasks", "CompletedTasks"}; all 0 for an ID that nothing has. */
json_t *manager_service_status(const Manager *manager, const char *id);

/* By ID, host name or the start of an ID. */
const json_t *manager_find_node(const Manager *manager, const char *reference, Refusal *refusal);

/* A node joins, or reports its status. Its Spec is used only if it is new. */
void manager_report_node(Manager *manager, const json_t *node);
bool manager_update_node(Manager *manager, const Update *update, Refusal *refusal);
bool manager_remove_node(Manager *manager, const char *reference, bool force, Refusal *refusal);

/*
 * An agent reports a task's state. A task never goes back to an earlier state. `report` may be
 * NULL; it is kept with the task, which shows its "Status" and "NetworksAttachments".
 */
bool manager_report_task(Manager *manager, const char *id, const char *state, json_t *report,
                         Refusal *refusal);

/*
 * Makes, places, replaces and stops the tasks of a service, until it has to wait for a report from
 * an agent. Returns whether it did anything. Writes do not call this; the caller must.
 */
bool manager_orchestrate(Manager *manager, const char *service_id);
