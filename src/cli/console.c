#include "cli/console.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "document/yaml_emit.h"

#include <unistd.h>

enum { LINE_LIMIT = 2000 };

Console console_open(FILE *file, const char *colour)
{
    bool terminal = isatty(fileno(file)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    bool by_default = terminal && !*(g_getenv("NO_COLOR") ?: "");
    return (Console){file, colour ? g_str_equal(colour, "always") : by_default, terminal};
}

int console_print(const Console *console, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autoptr(GString) safe = g_string_new(NULL);
    int columns = styled_print(&(StyledText){safe, console->colour}, style, "%s", text);
    fputs(safe->str, console->file);
    return columns;
}

void console_end_line(const Console *console)
{
    fputc('\n', console->file);
}

int console_pad(const Console *console, int from, int to)
{
    g_autoptr(GString) spaces = g_string_new(NULL);
    int column = styled_pad(&(StyledText){spaces}, from, to);
    fputs(spaces->str, console->file);
    return column;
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
    g_autofree char *text = diagnostic_text(diagnostic, cli_remedies);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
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
