/*
 * Which names come before which: a graph with no circle.
 *
 * An order is a JSON object. Each name has an object whose keys are the names directly before it.
 */
#pragma once

#include "base/json.h"

/* Adds a name with nothing before it, unless it is there. */
void order_add_name(json_t *order, const char *name);

/* Puts `later` after `earlier`. Returns false, and changes nothing, if that would make a circle. */
bool order_add(json_t *order, const char *later, const char *earlier);

/* An array from `later` to `earlier`, each name after the next; NULL if there is no such chain. */
json_t *order_chain(const json_t *order, const char *later, const char *earlier);

/* An array of all names, each after those before it, and otherwise as they were added. */
json_t *order_sorted(const json_t *order);

/* The same order among the keys of `names` alone. It keeps what followed from the other names. */
json_t *order_among(const json_t *order, const json_t *names);
