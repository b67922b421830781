/*
 * Locks and records that stop the calls of one apply from undoing each other's work.
 *
 * Terraform may create a resource before it removes the one that it replaces, or rename one by
 * doing both at once. If the new one has taken the object over by then, the old one must not remove
 * it.
 */
#pragma once

#include "provider/framework/resource.h"

typedef enum { OBJECT_UNTOUCHED, OBJECT_KEPT, OBJECT_TAKEN_OVER, OBJECT_REMOVED } ObjectAction;

/*
 * Records the first action of this run on an ID; later ones are ignored. Returns the action that
 * was recorded before. OBJECT_UNTOUCHED only asks.
 */
ObjectAction call_record_action(const Call *call, const char *id, ObjectAction action);

/* Locks a name among the resources of this type, until the call ends. */
void call_lock_name(Call *call, const char *name);

/*
 * For objects that are identified by name, whose creation and removal must not overlap. Both need
 * the lock on that name. Reserving fails if another resource has the name in this run. Releasing
 * returns whether this resource may still remove the object.
 */
bool call_reserve_name(Call *call, const char *attribute, const char *name);
bool call_release_name(const Call *call, const char *name);

/* Like call_reserve_name(), for a name that any number of resources may have. */
void call_share_name(const Call *call, const char *name);

/* Advice on how to import an existing object. `id` is what the import takes. */
char *call_import_hint(const Call *call, const char *id);

/* Why a new resource cannot take over the object with its name. `ours`: this provider made it. */
char *call_name_taken_message(const Call *call, const char *what, const char *name, const char *id,
                              bool ours);

/* For a plan: something else made the object, but another resource may still remove it. */
void call_warn_name_is_taken(Call *call, const char *what, const char *name, const char *id);

void call_warn_taken_over(Call *call, const char *what, const char *name);
