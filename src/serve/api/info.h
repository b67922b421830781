/* What the Engine API says about this machine: as a node, as an engine and as a swarm. */
#pragma once

#include "serve/agent/runtime.h"
#include "serve/store/state.h"

/* Reports this machine's current description to the manager. */
void info_report_node(const State *state, const Runtime *runtime);

json_t *info_version(const Runtime *runtime);
json_t *info_system(const State *state, const Runtime *runtime);
json_t *info_swarm(const State *state);

/* Whether an engine's /info is that of a berth serve. */
bool info_is_berth_serve(const json_t *info);
