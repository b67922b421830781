/* Validation of specs, by Swarm's rules. */
#pragma once

#include "swarm/manager/store.h"

/* Both check a normalized service spec. An engine runs the first before it looks the service up. */
bool validate_service_format(int api, const json_t *spec, Refusal *refusal);
bool validate_service(const json_t *spec, Refusal *refusal);

/* A service must fit in one message between managers. `previous` is kept with it, or is NULL. */
bool validate_size(const json_t *spec, const json_t *previous, Refusal *refusal);

bool validate_network(const Manager *manager, const json_t *spec, Refusal *refusal);
