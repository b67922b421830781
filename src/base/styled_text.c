#include "base/styled_text.h"

/* Besides the control characters, those that reorder the text around them. */
static bool is_unsafe(gunichar character)
{
    return (g_unichar_iscntrl(character) && character != '\t') ||
           (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

static int append_safely(GString *safe, const char *text)
{
    int columns = 0;
    for (const char *c = text; *c; c = g_utf8_next_char(c)) {
        if (g_ascii_isprint(*c)) {
            g_string_append_c(safe, *c);
            columns++;
            continue;
        }
        gunichar character = g_utf8_get_char(c);
        size_t before = safe->len;
        if (character == '\n')
            g_string_append(safe, "\\n");
        else if (is_unsafe(character))
            g_string_append_printf(safe, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
        else
            g_string_append_unichar(safe, character);
        columns +=
            is_unsafe(character) ? (int)(safe->len - before) : 1 + g_unichar_iswide(character);
    }
    return columns;
}

int styled_print(const StyledText *out, Style style, const char *format, ...)
{
    static const char *const codes[] = {[STYLE_BOLD] = "1",
                                        [STYLE_DIM] = "2",
                                        [STYLE_RED] = "31",
                                        [STYLE_GREEN] = "32",
                                        [STYLE_YELLOW] = "33"};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *valid = g_utf8_make_valid(text, -1);
    bool coloured = out->colour && style != STYLE_PLAIN;
    if (coloured)
        g_string_append_printf(out->text, "\033[%sm", codes[style]);
    int columns = append_safely(out->text, valid);
    if (coloured)
        g_string_append(out->text, "\033[0m");
    return columns;
}

void styled_end_line(const StyledText *out)
{
    g_string_append_c(out->text, '\n');
}

int styled_pad(const StyledText *out, int from, int to)
{
    int count = MAX(to - from, 2);
    g_string_append_printf(out->text, "%*s", count, "");
    return from + count;
}
