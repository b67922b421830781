/* The meanings of fields, in words. This is the one place that hides sensitive values. */
#pragma once

#include "swarm/spec/diff.h"

/*
 * Describes a field's meaning or, for a field of entries, one entry's. NULL gives NULL, and an
 * entry whose name says it all gives "". `reveal` shows what is sensitive.
 */
char *field_describe(const Field *field, const json_t *meaning, bool reveal);

/* The field's key, less a "deploy." that tells nothing. */
const char *field_title(const Field *field);

/* False for what goes without saying in a new object: its stack's label, its usual mode. */
bool difference_is_shown(const Difference *difference, bool in_new_object);
