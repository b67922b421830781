/* The manager's state, and what its parts share. Private to this folder. */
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

struct Manager {
    ManagerHooks host;
    int64_t version; /* the last one given out */
    Index objects[KINDS];
    json_t *nodes;        /* by ID */
    GHashTable *tasks;    /* by service ID, arrays of Task, the oldest first */
    GHashTable *task_ids; /* the same Tasks, by their own ID */
    Capacity *capacity;   /* made when it is needed, and dropped when a node changes */

    /* With real agents only: see persistence.h. */
    json_t *changed;  /* as keys, the IDs of what the host has yet to take */
    json_t *due;      /* by service ID, when it is next to be orchestrated */
    json_t *unplaced; /* as keys, the IDs of the services whose tasks wait for room */
};

/* Specs count in nanoseconds, and the host's clock does not. What is negative becomes 0. */
static inline int64_t in_microseconds(int64_t nanoseconds)
{
    return MAX(nanoseconds, 0) / 1000;
}

/* Unix microseconds, as the Engine API writes a time. */
json_t *store_time(int64_t microseconds);
json_t *store_now(const Manager *manager);
int64_t store_clock(const Manager *manager);

/* Gives an object the next version. */
void store_touch(Manager *manager, json_t *object);

/* Takes over `object`, as it is. */
void store_put(Manager *manager, Kind kind, json_t *object);

/* A new object around `spec`, or NULL if its name is taken or the host refuses it. */
json_t *store_add(Manager *manager, Kind kind, json_t *spec, Refusal *refusal);

json_t *store_get(const Manager *manager, Kind kind, const char *id);
json_t *store_find(const Manager *manager, Kind kind, const char *reference, Refusal *refusal);

/* The object with this name, in any case. */
json_t *store_find_namesake(const Manager *manager, Kind kind, const char *name);

/* The one of `by_id` whose ID starts with `prefix`. `what` names their kind. */
json_t *store_find_prefix(const json_t *by_id, const char *what, const char *prefix,
                          Refusal *refusal);

bool store_ask_host(const Manager *manager, Kind kind, const json_t *spec, Refusal *refusal);
bool store_check_name(Kind kind, const json_t *spec, Refusal *refusal);
bool store_check_version(const json_t *object, const Update *update, Refusal *refusal);

/* users.c: a service whose current spec refers to the object, or NULL. */
const json_t *store_find_user(Manager *manager, Kind kind, const char *id);

/* What each kind does for manager_create(), manager_update() and manager_remove(). */
json_t *networks_create(Manager *manager, Kind kind, const json_t *sent, Refusal *refusal);
bool networks_update(Manager *manager, Kind kind, const Update *update, Refusal *refusal);
bool networks_release(Manager *manager, Kind kind, const json_t *network, Refusal *refusal);
json_t *files_create(Manager *manager, Kind kind, const json_t *sent, Refusal *refusal);
bool files_update(Manager *manager, Kind kind, const Update *update, Refusal *refusal);
bool files_release(Manager *manager, Kind kind, const json_t *file, Refusal *refusal);
json_t *services_create(Manager *manager, Kind kind, const json_t *sent, Refusal *refusal);
bool services_update(Manager *manager, Kind kind, const Update *update, Refusal *refusal);
bool services_release(Manager *manager, Kind kind, const json_t *service, Refusal *refusal);

/* networks.c: puts IDs for the names in a list of attachments, as far as they are known. */
bool networks_resolve(const Manager *manager, json_t *attachments, Refusal *refusal);
const json_t *networks_find_ingress(const Manager *manager);

/* persistence.c: `id` has changed or gone, which the service `service_id`, if it is one, must see
 * to. */
void host_note_change(Manager *manager, const char *id, const char *service_id);
void host_schedule(Manager *manager, const char *service_id, int64_t time);
void host_schedule_all(Manager *manager, const json_t *by_service_id);

/* filters.c: `engine` is the Description.Engine of a node. */
bool engine_lists_plugin(const json_t *engine, const char *type, const char *name);

/* ports.c */
bool ports_need_ingress(const json_t *spec);
bool ports_check_conflicts(Manager *manager, const json_t *spec, const json_t *self,
                           Refusal *refusal);
void ports_allocate(Manager *manager, json_t *service);
