/* Laying out text for people. What comes from files, engines and logs cannot steer a terminal. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_GREEN, STYLE_YELLOW } Style;

typedef struct {
    GString *text;
    bool colour;
} StyledText;

/* Control characters come out escaped, line ends too. Returns the number of columns used. */
G_GNUC_PRINTF(3, 4) int styled_print(const StyledText *page, Style style, const char *format, ...);

void styled_end_line(const StyledText *page);

/* Spaces from column `from` to column `to`, and at least two. Returns the column reached. */
int styled_pad(const StyledText *page, int from, int to);
