/*
 * Configurations, plans and states, as JSON.
 *
 * An attribute that is null is absent, and so is a block that is left out. A single block is an
 * object, so that json_at(state, "task_spec.container_spec.image") finds what it names.
 *
 * Before apply, any value at any depth may be unknown. To the readers of base/json.h an unknown is
 * an empty text that is not blank, so code that does not ask takes it for unset.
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
 * From the CLI's own shape, as in a state file. What the table does not have is dropped.
 * JSON's null stands for a resource that does not exist.
 */
json_t *value_conform(const Attribute *table, const json_t *raw, GError **error);

/* These take and give msgpack in a string, as protobuf.h has bytes. Write-only values stay out. */
json_t *value_unpack(const Attribute *table, const json_t *packed, GError **error);
json_t *value_pack(const Attribute *table, const json_t *object);
