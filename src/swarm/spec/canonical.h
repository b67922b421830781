/*
 * The canonical value of a field: one form for all spellings with the same effect.
 *
 * Two specs agree on a field when its canonical values are equal JSON. Defaults are filled in,
 * blanks are dropped, and a field of entries becomes an object, so that order does not matter.
 */
#pragma once

#include "swarm/spec/field.h"

/* NULL if the field is not set and has no default. */
json_t *field_canonical(const Field *field, const json_t *spec);

/* Compares canonical values. An engine lists an invalid name server as "", so those two match. */
bool canonical_equal(const Field *field, const json_t *a, const json_t *b);

bool field_agrees(const Field *field, const json_t *spec, const json_t *other);

/* "CAP_NET_ADMIN" from "net_admin". "ALL" stays as it is. */
char *capability_normalize(const char *name);
