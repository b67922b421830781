/* The stored objects: finding them, versioning them, and recording what has changed. */
#pragma once

#include "swarm/manager/internal.h"

/* Unix microseconds, as the Engine API writes a time. */
json_t *store_time(int64_t microseconds);
json_t *store_now(const Manager *manager);
int64_t store_clock(const Manager *manager);

/* Gives an object the next version. */
void store_touch(Manager *manager, json_t *object);

/* Takes over `object`, as it is. */
void store_put(Manager *manager, Kind kind, json_t *object);

json_t *store_find(const Manager *manager, Kind kind, const char *reference, Refusal *refusal);

/* The object with this name, in any case. */
json_t *store_find_by_name(const Manager *manager, Kind kind, const char *name);

/* The one of `by_id` whose ID starts with `prefix`. `what` names their kind. */
json_t *store_find_prefix(const json_t *by_id, const char *what, const char *prefix,
                          Refusal *refusal);

/* The ingress network, or NULL. */
const json_t *store_find_ingress(const Manager *manager);

/* Records that `id` has changed or is gone. If `service_id` is a service, it is due at once. */
void store_note_change(Manager *manager, const char *id, const char *service_id);

/* Sets when a service is next orchestrated: 0 for at once, or NEVER. */
void store_set_due(Manager *manager, const char *service_id, int64_t time);
void store_set_all_due(Manager *manager, const json_t *by_service_id);

/* Frees the Capacity and the Users. Call it when a node changes. */
void store_drop_indexes(Manager *manager);
