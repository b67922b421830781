/* Merges one file's model into another's, or a service into the one that it extends. */
#pragma once

#include "document/schema.h"

/* Takes over both, either of which may be NULL. Neither holds tags: see tags_collect(). */
json_t *merge_values(json_t *older, json_t *newer, const Schema *schema);

/* Rules for Schema.identify. */
Identify identify_port, identify_mount, identify_config, identify_secret, identify_host,
    identify_subnet;

/* Rules for Schema.before_merge. */
void drop_options_of_other_driver(json_t *older, const json_t *newer);
void drop_other_content(json_t *older, const json_t *newer);
