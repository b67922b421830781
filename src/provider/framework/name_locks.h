/*
 * Keeping the calls of one apply out of each other's way.
 *
 * Terraform may create a resource before it removes the one that it replaces, or rename one by
 * doing both at once. If the new one has taken the object over by then, the old one must not
 * remove it.
 */
#pragma once

#include "provider/framework/resource.h"

typedef enum { OBJECT_UNTOUCHED, OBJECT_KEPT, OBJECT_TAKEN_OVER, OBJECT_REMOVED } ObjectAction;

/* Notes what this run has done with an ID, of which only the first counts. Returns that first. */
ObjectAction call_record_action(const Call *call, const char *id, ObjectAction action);

/* Waits for a name's turn among the resources of this type, and keeps it until the call ends. */
void call_lock_name(Call *call, const char *name);

/*
 * These two are for what goes by a name, so that making and removing it must not overlap. Each
 * needs the turn of that name. The first fails if another resource has the name in this run, and
 * the second says whether the thing is still this resource's to remove.
 */
bool call_reserve_name(Call *call, const char *attribute, const char *name);
bool call_release_name(const Call *call, const char *name);

/* In place of call_reserve_name(), where any number of resources may have the same. */
void call_share_name(const Call *call, const char *name);

/* What to say of something in the way that could be adopted. `id` is what an import takes. */
char *call_import_hint(const Call *call, const char *id);

/* Why a new resource cannot have what has its name. `ours` says that this provider made that. */
char *call_name_taken_message(const Call *call, const char *what, const char *name, const char *id,
                              bool ours);

/* In a plan, where something else made it, and another resource may yet remove it. */
void call_warn_name_is_taken(Call *call, const char *what, const char *name, const char *id);

void call_warn_taken_over(Call *call, const char *what, const char *name);
