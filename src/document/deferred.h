/*
 * The problems of single values, kept until it is known which values the stack uses.
 *
 * A variable that is not set, or a wrong value, is no reason to stop if a later file replaces it,
 * or if it is in a part that is not deployed. Unknown keys are not deferred: Docker refuses them
 * too.
 */
#pragma once

#include "document/schema.h"

Deferred *deferred_new(void);
void deferred_free(Deferred *deferred);

/* As schema_read(), with the problems going to `reader->deferred`. */
json_t *deferred_read(const Reader *reader, const YamlNode *node, const Schema *schema);

/* Another service extends this one, so all of its problems count. `deferred` may be NULL. */
void deferred_note_parent(Deferred *deferred, const char *service);

/* Reports those of values that are in `model` and not in `unused`; with no model, all. */
void deferred_report(const Deferred *deferred, const json_t *model, const json_t *unused,
                     const Origins *origins, Diagnostics *diagnostics);
