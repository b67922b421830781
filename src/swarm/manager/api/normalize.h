/*
 * What an engine keeps of a spec that it is sent.
 *
 * It drops blanks and what it does not know, fills in a few members, and settles the spelling of
 * its choices. Whether an update restarts tasks hangs on this form, down to {} against absent.
 */
#pragma once

#include "swarm/manager/store.h"

/*
 * Always gives a spec. `malformed` takes the first value of a wrong type, and `unknown` the first
 * that is none of its choices: an engine finds those two at different times. Both may be NULL.
 */
json_t *stored_service(int api, const json_t *spec, Refusal *malformed, Refusal *unknown);

/* NULL if it is refused. */
json_t *stored_object(int api, Kind kind, const json_t *spec, Refusal *refusal);
json_t *stored_node(int api, const json_t *spec, Refusal *refusal);

/* Writes out what a service's tasks get where its spec is silent. */
void stored_insert_defaults(json_t *spec);
