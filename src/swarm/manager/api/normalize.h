/*
 * What an engine keeps of a spec that it is sent.
 *
 * It drops blanks and what it does not know, fills in a few members, and normalizes the spelling of
 * enum values. Whether an update restarts tasks depends on this form: even {} differs from absent.
 */
#pragma once

#include "swarm/manager/store.h"

/*
 * Always gives a spec. `malformed` takes the first value of a wrong type, and `unknown` the first
 * that is none of its choices: an engine finds those two at different times. Both may be NULL.
 */
json_t *normalize_service(int api, const json_t *spec, Refusal *malformed, Refusal *unknown);

/* NULL if it is refused. */
json_t *normalize_object(int api, Kind kind, const json_t *spec, Refusal *refusal);
json_t *normalize_node(int api, const json_t *spec, Refusal *refusal);

/* Fills in the defaults that a service's tasks get for members that its spec leaves out. */
void normalize_insert_defaults(json_t *spec);
