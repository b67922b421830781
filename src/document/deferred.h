/*
 * The faults of single values, kept until it is known which values the stack uses.
 *
 * A variable that is not set, or a wrong value, is no reason to stop if a later file replaces it,
 * or if it stands in what is not deployed. Unknown keys are not deferred: Docker refuses them too.
 */
#pragma once

#include "document/schema.h"

Deferred *deferred_new(void);
void deferred_free(Deferred *deferred);

/* As schema_read(), with the faults going to `reader->deferred`. */
json_t *deferred_read(const Reader *reader, const YamlNode *node, const Schema *shape);

/* Another service takes values from this one, so all of its faults count. `deferred` may be NULL.
 */
void deferred_note_parent(Deferred *deferred, const char *service);

/* Reports those of values that are in `model` and not in `unused`; with no model, all. */
void deferred_report(const Deferred *deferred, const json_t *model, const json_t *unused,
                     const Origins *origins, Diagnostics *diagnostics);
