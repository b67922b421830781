/* The checks that requests for all kinds of object share. */
#pragma once

#include "swarm/manager/store.h"

bool admission_check_name(Kind kind, const json_t *spec, Refusal *refusal);
bool admission_check_version(const json_t *object, const Update *update, Refusal *refusal);

/* The rules beyond Swarm's own: the limits of berth serve, and then ManagerHooks.admit. */
bool admission_check_extra(const Manager *manager, Kind kind, const json_t *spec, Refusal *refusal);

/* Stores a new object with `spec`. NULL if its name is taken or an extra rule refuses it. */
json_t *admission_add(Manager *manager, Kind kind, json_t *spec, Refusal *refusal);
