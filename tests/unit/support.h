/* What the unit tests share. */
#pragma once

#include "base/diagnostics.h"
#include "base/json.h"

#define ROWS(row, table)                                                                           \
    for (const __typeof__(*(table)) *(row) = (table); (row) < (table) + G_N_ELEMENTS(table);       \
         (row)++)

/* JSON written with ' for ", so that it reads well in a C string. */
G_GNUC_PRINTF(1, 2) json_t *parse_json(const char *format, ...);

void assert_json(const json_t *actual, const char *expected);

/* Takes over `actual`. */
void assert_text(char *actual, const char *expected);

/* Every diagnostic, one to a line, as "position: severity: message". */
char *diagnostics_text(const Diagnostics *diagnostics);

/* `expected` is a part of the text above; "" expects no diagnostics at all. */
void assert_diagnosed(const Diagnostics *diagnostics, const char *expected);

/* A test is named after its function. */
#define ADD_TEST(function) g_test_add_func("/" #function, function)
