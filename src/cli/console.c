#include "cli/console.h"

#include "base/each.h"
#include "base/error.h"
#include "base/words.h"
#include "yaml/emit.h"

#include <unistd.h>

enum { LINE_LIMIT = 2000 };

Console console_open(FILE *file, const char *colour)
{
    bool terminal = isatty(fileno(file)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    bool by_default = terminal && !*(g_getenv("NO_COLOR") ?: "");
    return (Console){file, colour ? g_str_equal(colour, "always") : by_default, terminal};
}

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

int console_print(const Console *console, Style style, const char *format, ...)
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
    g_autoptr(GString) safe = g_string_new(NULL);
    int columns = append_safely(safe, valid);
    if (console->colour && style != STYLE_PLAIN)
        fprintf(console->file, "\033[%sm%s\033[0m", codes[style], safe->str);
    else
        fputs(safe->str, console->file);
    return columns;
}

void console_end_line(const Console *console)
{
    fputc('\n', console->file);
}

int console_pad(const Console *console, int from, int to)
{
    int count = MAX(to - from, 2);
    fprintf(console->file, "%*s", count, "");
    return from + count;
}

void console_print_json(const Console *console, const json_t *value)
{
    g_autofree char *text = json_format(value, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    fprintf(console->file, "%s\n", text);
}

/* The emitter escapes control characters itself. */
void console_print_yaml(const Console *console, const json_t *value)
{
    g_autofree char *text = yaml_format(value);
    fputs(text, console->file);
}

static void print_diagnostic(const Console *console, const Diagnostic *diagnostic)
{
    g_autofree char *place = position_format(diagnostic->position);
    console_print(console, STYLE_BOLD, "%s: ", place ?: "berth");
    console_print(console, diagnostic->severity == SEVERITY_ERROR ? STYLE_RED : STYLE_YELLOW,
                  "%s: ", severity_name(diagnostic->severity));
    if (diagnostic->subject)
        console_print(console, STYLE_PLAIN, "%s: ", diagnostic->subject);

    /* Further lines are indented, so that none can pass for a message of its own. */
    g_auto(GStrv) lines = g_strsplit(diagnostic->message, "\n", -1);
    for (char **line = lines; *line; line++) {
        console_print(console, STYLE_PLAIN, "%s%.*s%s", line == lines ? "" : "    ", LINE_LIMIT,
                      *line, strlen(*line) > LINE_LIMIT ? "..." : "");
        console_end_line(console);
    }
}

void console_print_diagnostics(const Console *console, const Diagnostics *diagnostics, guint first)
{
    fflush(stdout); /* where both streams go to one place, results keep their turn */
    EACH (const Diagnostic, diagnostic, diagnostics->items)
        if (diagnostic_index >= first)
            print_diagnostic(console, diagnostic);
}

bool console_confirm(const Console *console, const char *question, GError **error)
{
    if (!isatty(STDIN_FILENO))
        return fail(error, ERROR_REFUSED,
                    "there is no terminal to ask on, so nothing was changed; add --yes");
    fflush(stdout);
    console_end_line(console);
    console_print(console, STYLE_BOLD, "%s [y/N] ", question);
    fflush(console->file);

    char answer[16] = "";
    if (!fgets(answer, sizeof answer, stdin))
        console_end_line(console);
    g_autofree char *word = g_ascii_strdown(g_strstrip(answer), -1);
    return g_strv_contains(WORDS("y", "yes"), word) ||
           fail(error, ERROR_REFUSED, "not confirmed, so nothing was changed");
}
