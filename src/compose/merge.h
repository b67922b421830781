/* Laying one file's model over another's, or a service over the one that it extends. */
#pragma once

#include "compose/shape.h"

/* Takes over both, either of which may be NULL. Marks in `newer` that met nothing are kept. */
json_t *merge_values(json_t *older, json_t *newer, const Shape *shape);

/* Rules for Shape.supersedes. */
bool same_port(const json_t *newer, const json_t *older);
bool same_target(const json_t *newer, const json_t *older);
bool same_source_or_target(const json_t *newer, const json_t *older);
bool same_host(const json_t *newer, const json_t *older);
bool same_subnet(const json_t *newer, const json_t *older);

/* Rules for Shape.make_room. */
void drop_options_of_other_driver(json_t *older, const json_t *newer);
void drop_other_content(json_t *older, const json_t *newer);
