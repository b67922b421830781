/* Laying out text for people. Control characters from files, engines and logs are escaped. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_GREEN, STYLE_YELLOW } Style;

typedef struct {
    GString *text;
    bool colour;
} StyledText;

/* Control characters come out escaped, line ends too. Returns the number of columns used. */
G_GNUC_PRINTF(3, 4) int styled_print(const StyledText *out, Style style, const char *format, ...);

void styled_end_line(const StyledText *out);

/* Spaces from column `from` to column `to`, and at least two. Returns the column reached. */
int styled_pad(const StyledText *out, int from, int to);
