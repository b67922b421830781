/*
 * Whether a config or a secret is the same one that had its name earlier. Anyone can remove one
 * and make another of that name.
 *
 * An identity is stored data, described in docs/stored-data.md. That of a secret has neither its
 * fingerprint nor the salt, so guesses cannot be tried against it.
 */
#pragma once

#include "swarm/plan/plan.h"

typedef enum { DIFFERS, UNKNOWN, MATCHES } Match;

json_t *identity_of_live(Kind kind, const json_t *live);

/* Of one that is yet to be made from `spec`, and so has no ID. */
json_t *identity_of_new(Kind kind, const json_t *spec, GBytes *data);

/* By name, the identity that each of `names` has once the plan has made its objects. */
json_t *identities_in_plan(const Plan *plan, Kind kind, const json_t *names);

/* UNKNOWN for two objects whose contents cannot be compared, and for a NULL identity. */
Match identity_compare(const json_t *a, const json_t *b);
