/* Which services use an object or hold a published port, without searching all services. */
#pragma once

#include "swarm/manager/internal.h"

void users_drop(Manager *manager);

/* After a service's spec or endpoint has changed, and before it is removed. */
void users_note(const Manager *manager, const json_t *service);
void users_forget(const Manager *manager, const json_t *service);

/* A service whose current spec refers to the object, or NULL. */
const json_t *users_find(Manager *manager, Kind kind, const char *id);

/* As keys, the IDs of all services that may have a task on a network. */
const json_t *users_ever_on(Manager *manager, const char *network_id);

/* By service ID, the port that it asked for or was given, with the same number and protocol. */
const json_t *users_of_port(Manager *manager, const json_t *port);

/* By protocol, the last port that the manager chose. Callers set it. */
json_t *users_last_ports(Manager *manager);
