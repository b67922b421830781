/*
 * Makes the machine match the state: a worker for each task, and the balancer's ports and replicas.
 *
 * It acts only on committed state, and commits what the workers report. It also runs the manager's
 * timers, and records the events of both the swarm and the runtime.
 */
#pragma once

#include "serve/agent/runtime.h"
#include "serve/events/log.h"
#include "serve/ingress/balancer.h"
#include "serve/store/state.h"

typedef struct Agent Agent;

/* Starts a worker for each stored task. Existing containers are reused. */
Agent *agent_new(Loop *loop, State *state, Runtime *runtime, Balancer *balancer, EventLog *events);
void agent_free(Agent *agent);

/* Stops every task's container. The loop must have been closed. */
void agent_close(Agent *agent);

/* Commits the last reports, once the loop has ended. */
bool agent_finish(Agent *agent, GError **error);
