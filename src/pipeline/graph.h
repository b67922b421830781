/* The dependency graph of pipelines or steps: objects with a "name" and "depends_on". */
#pragma once

#include "document/origins.h"

/* The index of the item with this name, or -1. */
int graph_find(const json_t *items, const char *name);

/* As guess_hint(), for a name that no item has. */
char *graph_hint(const json_t *items, const char *name);

/* Diagnoses a name that is given twice or unknown, and cycles. `noun` is what an item is. */
void graph_check(const json_t *items, const char *noun, const Origins *origins,
                 Diagnostics *diagnostics);
