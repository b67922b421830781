/*
 * What networks, secrets, configs and services have in common as resources.
 *
 * Each goes by its Resource's `kind`, and by the "id" and "name" in its state. An object here has
 * the {ID, Spec} shape of a Snapshot's.
 */
#pragma once

#include "provider/framework/resource.h"

/* The spec for a state, marked as this provider's work. */
json_t *object_spec(const Resource *resource, const json_t *state);
bool object_is_ours(const json_t *object);

/* By ID or name, from the engine. Fails with ERROR_NOT_FOUND if there is none. */
json_t *object_fetch(Call *call, Kind kind, const char *reference, GError **error);
json_t *object_fetch_later(Call *call, Kind kind, const char *reference, int64_t delay,
                           GError **error);

/* By ID or name. NULL if the snapshot has none. */
json_t *object_in(const Snapshot *snapshot, Kind kind, const char *reference);

/*
 * In a read: the object, or NULL if there is nothing more to do, because it is gone, cannot be
 * asked about yet, or `error` is set.
 */
json_t *object_refresh(Call *call, GError **error);

/* In a plan: as call_look(), but a cluster that is not there yet is no error. */
const Snapshot *object_preview(Call *call, ReadParts parts);

/* Whether a live object is all that the call's `state` asks for. */
typedef bool Likeness(Call *call, const json_t *object);

/* In a plan for a new object: warns if its name is taken. */
void object_check_name(Call *call, const Snapshot *snapshot);

/*
 * Sets the state's "id". An object of this name is taken over if this provider made it and it is
 * alike: an apply that was killed leaves such behind.
 */
bool object_create(Call *call, const json_t *spec, Likeness *alike, GError **error);

/* The parts of that, for a resource that sends the request itself. */
bool object_is_leaving(const Call *call, const json_t *object);
bool object_meet_namesake(Call *call, const json_t *namesake, Likeness *alike);
void object_note_created(Call *call, const char *id);

/* Makes an object the call's own, unless another resource has in this run. */
bool object_take_over(Call *call, const json_t *object);

void object_keep_own_labels(json_t *spec, const json_t *live);

/* Writes `spec` over `live`, and keeps berth's own labels. */
bool object_update(Call *call, const json_t *live, const json_t *spec, GError **error);

/* An Operation. What is gone already is no error. */
bool object_remove(Call *call, GError **error);

/* "a, b": the services that use a network, secret or config. NULL if none does. */
char *object_users(const Snapshot *snapshot, Kind kind, const char *name);
