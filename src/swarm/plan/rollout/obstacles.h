/* Why nodes take no task of a service, in words. */
#pragma once

#include "base/json.h"

/* "a, b, c, d and 7 more" */
char *names_list(const json_t *names);

/* "node1, node2: is drained" for each reason of an Feasibility's obstacles, with `separator`
 * between.
 */
char *obstacles_list(const json_t *obstacles, const char *separator);
