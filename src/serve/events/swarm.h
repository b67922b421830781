/* Events of services, nodes, networks, secrets and configs, made from what each commit changes. */
#pragma once

#include "serve/events/log.h"

/*
 * `changes` is as a StateObserver gets it. `known` starts as an empty object, and keeps what the
 * next call needs: by ID, a summary of each object.
 */
void swarm_events_add(EventLog *log, json_t *known, const json_t *changes);
