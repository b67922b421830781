/* What the Engine API says about this machine: as a node, as an engine and as a swarm. */
#pragma once

#include "serve/agent/runtime.h"
#include "serve/store/state.h"

#define OLDEST_CLIENT_API 124

/* Tells the manager how its node is now. */
void machine_report(const State *state, const Runtime *runtime);

const json_t *machine_node(const State *state);

json_t *machine_version(const Runtime *runtime);
json_t *machine_info(const State *state, const Runtime *runtime);
json_t *machine_swarm(const State *state);

/* Whether an engine's /info is that of a berth serve. */
bool machine_is_served(const json_t *info);
