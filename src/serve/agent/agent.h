/*
 * Makes the machine follow the state: a worker for each task, and the balancer's ports and
 * replicas.
 *
 * It acts only on what has been committed, and commits what the workers report. It also keeps the
 * manager's appointments.
 */
#pragma once

#include "serve/agent/runtime.h"
#include "serve/ingress/balancer.h"
#include "serve/store/state.h"

typedef struct Agent Agent;

/* Takes up the tasks that the state has, with whatever containers they have. */
Agent *agent_new(Loop *loop, State *state, Runtime *runtime, Balancer *balancer);
void agent_free(Agent *agent);

/* Stops every task's container. The loop must have been closed. */
void agent_close(Agent *agent);

/* Commits the last reports, once the loop has ended. */
bool agent_finish(Agent *agent, GError **error);
