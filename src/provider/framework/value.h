/*
 * Configurations, plans and states, as JSON.
 *
 * An attribute that is null is absent, and so is a block that is left out. A single block is an
 * object, so that json_at(state, "task_spec.container_spec.image") works.
 *
 * Before apply, any value at any depth may be unknown. For base/json.h an unknown is an empty text
 * that is not blank, so code that does not check for unknowns reads it as unset.
 */
#pragma once

#include "provider/framework/schema.h"

json_t *value_unknown(void);
bool value_is_unknown(const json_t *value);

/* Whether nothing in it is unknown. NULL is known. */
bool value_is_known(const json_t *value);

/* Gives each unknown in `object` the value that `found` has in the same place, or none. */
void value_resolve(json_t *object, const json_t *found);

/*
 * Converts from the shape that the CLI uses, as in a state file. Attributes that are not in the
 * table are dropped. JSON's null means that the resource does not exist.
 */
json_t *value_conform(const Attribute *table, const json_t *raw, GError **error);

/* The msgpack bytes are in a JSON string, as in protobuf.h. Write-only values are not packed. */
json_t *value_unpack(const Attribute *table, const json_t *packed, GError **error);
json_t *value_pack(const Attribute *table, const json_t *object);
