/*
 * For a manager whose tasks really run: its timers, and the state that must be saved.
 *
 * A record is an object as the manager holds it, with a secret's data. Records are stored data: see
 * docs/stored-data.md before changing one. None of this works with instant agents.
 */
#pragma once

#include "swarm/manager/manager.h"

/* Orchestrates each service that is due. Returns when the next is due, by ManagerHooks.now. */
int64_t manager_orchestrate_due(Manager *manager);

/* By ID, {"Collection", "Record"} for what has changed since the last call, or null if removed. */
json_t *manager_take_changes(Manager *manager);

/* Restores an array of {"Collection", "Record"}, in any order. Fails on an invalid one. */
bool manager_restore(Manager *manager, const json_t *entries, Refusal *refusal);

/* As the Engine API shows it. `reference` is an ID, or the start of one. */
json_t *manager_get_task(const Manager *manager, const char *reference, Refusal *refusal);

bool manager_has_task(const Manager *manager, const char *id);
