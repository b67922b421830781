/*
 * The rules of a Swarm manager, as code without I/O.
 *
 * It takes and gives the Engine API's JSON, and accepts, refuses and stores what an engine of the
 * given API version would. The clock and the IDs are its host's. It has no consensus and gives out
 * no addresses. Nothing in it waits: persistence.h tells when a delay or a failure monitor runs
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
    bool instant_agents; /* tasks do as they are told at once, and no delay is kept */
    char *(*new_id)(void *data);
    int64_t (*now)(void *data); /* Unix microseconds */
    void *data;

    /* The host's own say on a spec in its stored form, after Swarm's rules. May be NULL. */
    bool (*admit)(Kind kind, const json_t *spec, Refusal *refusal, void *data);
} ManagerHooks;

typedef struct Manager Manager;

Manager *manager_new(const ManagerHooks *host);
void manager_free(Manager *manager);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manager, manager_free)

/* Takes in a cluster as it was found, without judging it. The snapshot is left as it is. */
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

/* A node joins, or tells how it is now. Only a new one's Spec is taken. */
void manager_report_node(Manager *manager, const json_t *node);
bool manager_update_node(Manager *manager, const Update *update, Refusal *refusal);
bool manager_remove_node(Manager *manager, const char *reference, bool force, Refusal *refusal);

/*
 * An agent tells how far a task has come. A task never goes back to an earlier state. `report` may
 * be NULL; it is kept with the task, which shows its "Status" and "NetworksAttachments".
 */
bool manager_report_task(Manager *manager, const char *id, const char *state, json_t *report,
                         Refusal *refusal);

/*
 * Makes, places, replaces and stops the tasks of a service, as far as that goes without word from
 * an agent. Returns whether it did anything. Writes leave this to the host.
 */
bool manager_orchestrate(Manager *manager, const char *service_id);
