/*
 * What a field means, whatever its spelling.
 *
 * Two specs agree on a field when its meanings are equal JSON. Defaults are filled in,
 * blanks are dropped, and a field of entries becomes an object, so that order plays no part.
 */
#pragma once

#include "swarm/spec/field.h"

/* NULL if the field is not set and has no default. */
json_t *field_canonical(const Field *field, const json_t *spec);

/* Also where an engine has blanked out a part of one. */
bool meanings_agree(const Field *field, const json_t *a, const json_t *b);

bool field_agrees(const Field *field, const json_t *spec, const json_t *other);

/* "CAP_NET_ADMIN" from "net_admin". "ALL" stays as it is. */
char *capability_normalize(const char *name);
