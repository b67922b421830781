/* Printing. Text from files, engines and logs cannot send control sequences through here. */
#pragma once

#include "base/diagnostics.h"
#include "base/json.h"
#include "base/styled_text.h"
#include "cli/remedies.h"

#include <stdio.h>

typedef struct {
    FILE *file;
    bool colour;
    bool terminal; /* one that can move its cursor */
} Console;

/* `colour` is "always", "never", or NULL to go by the stream and NO_COLOR. */
Console console_open(FILE *file, const char *colour);

/* As in base/styled_text.h. */
G_GNUC_PRINTF(3, 4) int console_print(const Console *console, Style style, const char *format, ...);
void console_end_line(const Console *console);
int console_pad(const Console *console, int from, int to);

void console_print_json(const Console *console, const json_t *value);
void console_print_yaml(const Console *console, const json_t *value);

/* As "file:line:column: error: name: message", from the one at index `first` on. */
void console_print_diagnostics(const Console *console, const Diagnostics *diagnostics, guint first);

/* Asks on the terminal. Any answer but yes is an error. */
bool console_confirm(const Console *console, const char *question, GError **error);
