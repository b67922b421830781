/* What a spec must be like for the manager to take it. */
#pragma once

#include "swarm/manager/store.h"

/* A service's spec by itself, in its stored form. An engine checks the first before it finds the
 * service. */
bool admit_form(int api, const json_t *spec, Refusal *refusal);
bool admit_service(const json_t *spec, Refusal *refusal);

/* A service must fit in one message between managers. `previous` is kept with it, or is NULL. */
bool admit_size(const json_t *spec, const json_t *previous, Refusal *refusal);

bool admit_network(const Manager *manager, const json_t *spec, Refusal *refusal);
