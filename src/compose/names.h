/* Questions about the names in a model. */
#pragma once

#include "document/origins.h"

/*
 * As guess_hint(), for a key that `definitions` lacks. `section` says which they are. The result
 * belongs to `hints`, an object that caches them.
 */
const char *names_hint(json_t *hints, const char *section, const json_t *definitions,
                       const char *key);

/* Whether the user gave a definition a `name` other than its default name. */
bool name_is_fixed(const Origins *origins, const json_t *definition);

/* The files that are looked for when none is named, the first choice first. Ends with NULL. */
extern const char *const stack_file_names[];

bool stack_name_is_valid(const char *name);

/* What a message says after a name that is not. */
#define STACK_NAME_RULE "cannot name a stack: use up to 61 letters, digits, \"-\" and \"_\""
