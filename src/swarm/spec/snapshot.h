/*
 * What was found: a cluster's objects as the Engine API lists them, and facts about images.
 *
 * Two things are normalized when objects are added. A network gets the {ID, Spec} shape of the
 * other kinds. Specs of services and tasks refer to networks by name, like wanted specs, and not by
 * ID.
 */
#pragma once

#include "swarm/spec/object.h"

typedef struct {
    int api;                /* the engine's API version: 141 for 1.41 */
    int64_t time;           /* Unix seconds by the engine's clock, or 0 */
    json_t *objects[KINDS]; /* of every stack, by name */
    json_t *nodes;          /* an array */
    json_t *tasks;          /* of one stack, in arrays by service ID */
    json_t *attached;       /* by network name, the containers on it that are no tasks, by ID */
    json_t *removing;       /* the names of removed networks that this node has yet to drop */

    /*
     * By reference as written: {"Digest", "Platforms": ["linux/amd64", ...]}, or {"Error"} with
     * "Missing" if the registry has no such image, or "Denied" if it will not say. "Credentials"
     * says that the user has some for it, "Private" whether it is refused without them, if that was
     * tried, and "PlatformsError" why a digest comes with no platforms. "NotAsked" marks an image
     * that an offline plan lacks.
     */
    json_t *images;

    json_t *fingerprints;   /* of the wanted secrets, by name, salted like their live versions */
    json_t *secret_matches; /* by ID, for secrets without one: whether they hold what is wanted */

    /* By logical name, the present version of each config and secret that has a Wanted.maker. */
    json_t *in_force[KINDS];

    /* By service, for those that are built from source: {"image", "platforms", "inputs"}. */
    json_t *built;
} Snapshot;

Snapshot *snapshot_new(int api);
void snapshot_free(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_free)

/* Another one with the same objects in it, to which others can be added. */
Snapshot *snapshot_copy(const Snapshot *snapshot);

/* The same with no objects, and sharing all else. */
Snapshot *snapshot_copy_facts(const Snapshot *snapshot);

/* For one stack: it shares the objects and nodes of `cluster`, and has no tasks or facts yet. */
Snapshot *snapshot_view(const Snapshot *cluster);

/* By stack, a Snapshot of its objects alone. Those of no stack are under "". */
GHashTable *snapshot_split_by_stack(const Snapshot *cluster);

/* The tasks of each stack, by its name, as Snapshot.tasks has them. */
json_t *snapshot_tasks_by_stack(const Snapshot *cluster);

/* These take a list as the engine gave it. */
void snapshot_add(Snapshot *snapshot, Kind kind, const json_t *list);
void snapshot_add_tasks(Snapshot *snapshot, const json_t *list);
void snapshot_add_attachments(Snapshot *snapshot, const json_t *list);

/* Replaces network IDs with names, once all is added. Returns the IDs still unknown, as keys. */
json_t *snapshot_name_networks(Snapshot *snapshot);

json_t *snapshot_find(const Snapshot *snapshot, Kind kind, const char *name);
json_t *snapshot_node(const Snapshot *snapshot, const char *id);

/* A stack's configs or secrets, in arrays by the logical name that they are versions of. */
json_t *snapshot_versions(const Snapshot *snapshot, Kind kind, const char *stack);

/* Of such an array, the newest that a service uses, or else the newest. NULL if it is empty. */
json_t *snapshot_version_in_use(const Snapshot *snapshot, Kind kind, const json_t *versions);

/* NULL if the service has no tasks. */
json_t *snapshot_tasks(const Snapshot *snapshot, const json_t *service);

/* Whether a task has yet to end, on a node that can still report that. */
bool snapshot_task_may_run(const Snapshot *snapshot, const json_t *task);

/* Whether any task has been told to stop, and may still run. */
bool snapshot_has_stopping_tasks(const Snapshot *snapshot);
