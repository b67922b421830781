/*
 * For a host whose tasks really run: when the manager needs to act, and what must be kept of it.
 *
 * A record is an object as the manager holds it, with a secret's data. Records are stored data: see
 * docs/stored-data.md before changing one. None of this works with instant agents.
 */
#pragma once

#include "swarm/manager/manager.h"

/* Orchestrates each service that has reason to. Returns when one next will, by the host's clock. */
int64_t manager_settle(Manager *manager);

/* By ID, {"Collection", "Record"} for what has changed since the last call, or null if it went. */
json_t *manager_take_changes(Manager *manager);

/* Takes back an array of {"Collection", "Record"}, in any order. Fails on one that is unfit. */
bool manager_restore(Manager *manager, const json_t *entries, Refusal *refusal);

/* As the Engine API shows it. `reference` is an ID, or the start of one. */
json_t *manager_get_task(const Manager *manager, const char *reference, Refusal *refusal);

bool manager_has_task(const Manager *manager, const char *id);
