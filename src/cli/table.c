#include "cli/table.h"

void table_drop_empty_columns(json_t *table)
{
    for (size_t i = json_array_size(json_array_get(table, 0)); i-- > 0;) {
        bool empty = json_array_size(table) > 1;
        JSON_EACH (row, table)
            empty &= !row_index || json_text_is(json_array_get(row, i), "", NO_CELL);
        JSON_EACH (row, empty ? table : NULL)
            json_array_remove(row, i);
    }
}

void table_print(const Console *console, const json_t *table)
{
    size_t columns = json_array_size(json_array_get(table, 0));
    g_autofree int *widths = g_new0(int, columns);
    JSON_EACH (row, table)
        for (size_t i = 0; i < columns; i++)
            widths[i] =
                MAX(widths[i], (int)g_utf8_strlen(json_text(json_array_get(row, i), ""), -1));

    JSON_EACH (row, table) {
        for (size_t i = 0; i < columns; i++) {
            int used = console_print(console, row_index ? STYLE_PLAIN : STYLE_BOLD, "%s",
                                     json_text(json_array_get(row, i), ""));
            if (i + 1 < columns)
                console_pad(console, used, widths[i] + 2);
        }
        console_end_line(console);
    }
}

void table_print_section(const Console *console, const json_t *table)
{
    if (json_array_size(table) < 2)
        return;
    console_end_line(console);
    table_print(console, table);
}
