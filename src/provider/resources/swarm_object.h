/*
 * What networks, secrets, configs and services have in common as resources.
 *
 * Each goes by its Resource's `kind`, and by the "id" and "name" in its state. An object here has
 * the {ID, Spec} shape of a Snapshot's.
 */
#pragma once

#include "provider/framework/resource.h"

/* The spec for a state, marked as this provider's work. */
json_t *swarm_object_spec(const Resource *resource, const json_t *state);
bool swarm_object_is_ours(const json_t *object);

/* By ID or name, from the engine. Fails with ERROR_NOT_FOUND if there is none. */
json_t *swarm_object_fetch(Call *call, Kind kind, const char *reference, GError **error);
json_t *swarm_object_fetch_later(Call *call, Kind kind, const char *reference, int64_t delay,
                                 GError **error);

/* By ID or name. NULL if the snapshot has none. */
json_t *swarm_object_find(const Snapshot *snapshot, Kind kind, const char *reference);

/*
 * In a read: the object, or NULL if there is nothing more to do, because it is gone, cannot be
 * asked about yet, or `error` is set.
 */
json_t *swarm_object_refresh(Call *call, GError **error);

/* In a plan: as call_snapshot(), but a cluster that is not there yet is no error. */
const Snapshot *swarm_object_plan_snapshot(Call *call, ReadParts parts);

/* Whether a live object is all that the call's `state` asks for. */
typedef bool SwarmObjectMatches(Call *call, const json_t *object);

/* In a plan for a new object: warns if its name is taken. */
void swarm_object_check_name(Call *call, const Snapshot *snapshot);

/*
 * Sets the state's "id". An object of this name is taken over if this provider made it and it is
 * alike: an apply that was killed leaves such behind.
 */
bool swarm_object_create(Call *call, const json_t *spec, SwarmObjectMatches *matches,
                         GError **error);

/* The parts of that, for a resource that sends the request itself. */
bool swarm_object_is_being_removed(const Call *call, const json_t *object);
bool swarm_object_take_over_or_refuse(Call *call, const json_t *existing,
                                      SwarmObjectMatches *matches);
void swarm_object_note_created(Call *call, const char *id);

/* Makes an object the call's own, unless another resource has in this run. */
bool swarm_object_take_over(Call *call, const json_t *object);

void swarm_object_keep_own_labels(json_t *spec, const json_t *live);

/* Writes `spec` over `live`, and keeps berth's own labels. */
bool swarm_object_update(Call *call, const json_t *live, const json_t *spec, GError **error);

/* An Operation. What is gone already is no error. */
bool swarm_object_remove(Call *call, GError **error);

/* "a, b": the services that use a network, secret or config. NULL if none does. */
char *swarm_object_users(const Snapshot *snapshot, Kind kind, const char *name);
