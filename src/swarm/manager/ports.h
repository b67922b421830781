/* Published ports. Two in host mode conflict only on one node: see scheduler/filters.c. */
#pragma once

#include "swarm/manager/internal.h"

bool ports_need_ingress(const json_t *spec);

/* `self` is the service that is being updated, or NULL. */
bool ports_check_conflicts(Manager *manager, const json_t *spec, const json_t *self,
                           Refusal *refusal);

/* Sets the ports of the service's Endpoint, and chooses the numbers that its spec leaves out. */
void ports_allocate(Manager *manager, json_t *service);
