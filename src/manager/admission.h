/* What a service's spec must be like by itself, whatever else the cluster holds. */
#pragma once

#include "manager/store.h"

/* Both take a spec in its stored form. An engine checks the first before it finds the service. */
bool admit_form(int api, const json_t *spec, Refusal *refusal);
bool admit_service(const json_t *spec, Refusal *refusal);
