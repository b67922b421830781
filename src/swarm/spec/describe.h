/* Canonical values of fields, as text. This is the one place that hides sensitive values. */
#pragma once

#include "swarm/spec/diff.h"

/*
 * Describes a field's canonical value or, for a field of entries, one entry's. NULL gives NULL, and
 * an entry that has only a name gives "". `reveal` shows what is sensitive.
 */
char *field_describe(const Field *field, const json_t *canonical, bool reveal);

/* The field's key, without a "deploy." that is not needed. */
const char *field_title(const Field *field);

/* False for what is implied in a new object: its stack's label, its usual mode. */
bool difference_is_shown(const Difference *difference, bool in_new_object);
