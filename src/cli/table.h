/* Text in aligned columns. A table is a JSON array of rows, the first of them its heading. */
#pragma once

#include "base/text.h"
#include "cli/console.h"

#define table_new(...) json_pack("[o]", json_from_strv((char *const *)WORDS(__VA_ARGS__)))
#define table_add(table, ...)                                                                      \
    json_array_append_new(table, json_from_strv((char *const *)WORDS(__VA_ARGS__)))

/* The cell of a row that has nothing to say in that column. */
#define NO_CELL "-"

/* Removes each column that has NO_CELL in all rows, if there are any. */
void table_drop_empty_columns(json_t *table);

void table_print(const Console *console, const json_t *table);

/* With an empty line before it. A table with no rows is left out. */
void table_print_section(const Console *console, const json_t *table);
