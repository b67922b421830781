#include "document/envfile.h"

#define BLANKS " \t"

typedef struct {
    const char *cursor;
    const char *line_start;
    Scope scope; /* its position follows the statement being read */
    EnvFormat format;
    Variables *into;
} Scanner;

static void move_to(Scanner *scanner, const char *target)
{
    for (; scanner->cursor < target; scanner->cursor++)
        if (*scanner->cursor == '\n') {
            scanner->scope.position.line++;
            scanner->line_start = scanner->cursor + 1;
        }
    scanner->scope.position.column = (unsigned)(target - scanner->line_start) + 1;
}

/* Of any kind, such as the no-break space that text from a web page has. */
static const char *skip_spaces(const char *text)
{
    while (g_unichar_isspace(g_utf8_get_char(text)))
        text = g_utf8_next_char(text);
    return text;
}

static const char *line_end(const char *text)
{
    return text + strcspn(text, "\n");
}

/* A dollar sign comes out doubled, because interpolation follows. */
static void append_escape(GString *value, char letter)
{
    static const char letters[] = "abfnrtv\\\"", meanings[] = "\a\b\f\n\r\t\v\\\"";
    const char *found = strchr(letters, letter);
    if (found)
        g_string_append_c(value, meanings[found - letters]);
    else
        g_string_append_printf(value, "%c%c", letter == '$' ? '$' : '\\', letter);
}

static char *scan_quoted(Scanner *scanner)
{
    char quote = *scanner->cursor;
    g_autoptr(GString) value = g_string_new(NULL);
    const char *c = scanner->cursor + 1;
    for (; *c && *c != quote; c++) {
        if (*c != '\\' || !c[1])
            g_string_append_c(value, *c);
        else if (*++c == quote)
            g_string_append_c(value, quote);
        else if (quote == '"')
            append_escape(value, *c);
        else
            g_string_append_len(value, c - 1, 2);
    }
    if (!*c) {
        diagnose_error(scanner->scope.diagnostics, scanner->scope.position,
                       "this quote is not closed");
        return NULL;
    }
    char *result = quote == '"' ? interpolate(value->str, &scanner->scope) : g_strdup(value->str);
    move_to(scanner, c + 1 + strspn(c + 1, BLANKS));
    if (!strchr("#\n", *scanner->cursor))
        diagnose_error(scanner->scope.diagnostics, scanner->scope.position,
                       "text follows the closing quote; put the whole value in quotes");
    return result;
}

static char *scan_dotenv_value(Scanner *scanner)
{
    move_to(scanner, scanner->cursor + strspn(scanner->cursor, BLANKS));
    const char *start = scanner->cursor, *end = start;
    if (*start == '"' || *start == '\'')
        return scan_quoted(scanner);
    while (*end && *end != '\n' && !(*end == '#' && end > start && strchr(BLANKS, end[-1])))
        end++;
    g_autofree char *value = g_strchomp(g_strndup(start, (size_t)(end - start)));
    return interpolate(value, &scanner->scope);
}

static char *scan_raw_value(const Scanner *scanner, const char *name)
{
    size_t length = strcspn(scanner->cursor, "\n");
    char *value = g_strndup(scanner->cursor, length);
    if (scanner->format == ENV_DOCKER && length > 1 && strchr("\"'", *value) &&
        value[length - 1] == *value)
        diagnose_warning(scanner->scope.diagnostics, scanner->scope.position,
                         "the quotes become part of %s, as with docker stack deploy; to have them "
                         "removed, list this file under env_file as {path: ...}",
                         name);
    return value;
}

static void scan_statement(Scanner *scanner)
{
    const char *start = scanner->cursor;
    bool exported = g_str_has_prefix(start, "export") && strspn(start + 6, BLANKS) > 0;
    if (exported)
        start += 6 + strspn(start + 6, BLANKS);

    size_t length = strcspn(start, scanner->format == ENV_DOTENV ? BLANKS "=:\n" : BLANKS "=\n");
    bool raw = scanner->format != ENV_DOTENV && !exported && start[length] == '=';
    const char *sign = start + length + strspn(start + length, BLANKS);
    if (!length || !strchr("=:\n", *sign)) {
        diagnose_error(scanner->scope.diagnostics, scanner->scope.position,
                       "this line is not NAME=VALUE; a name has no spaces");
        return;
    }

    g_autofree char *name = g_strndup(start, length);
    g_autofree char *value = NULL;
    if (!*sign || *sign == '\n') {
        value = g_strdup(variables_get_or_unread(scanner->scope.variables, name));
    } else {
        move_to(scanner, sign + 1);
        value = raw ? scan_raw_value(scanner, name) : scan_dotenv_value(scanner);
    }
    if (value)
        variables_set(scanner->into, name, value);
}

void envfile_parse(const char *text, const char *name, EnvFormat format, const Variables *outer,
                   Variables *into, Diagnostics *diagnostics)
{
    Scanner scanner = {
        text, text, {outer, into, position_in_text(name, text, 0), diagnostics}, format, into};
    for (;;) {
        move_to(&scanner, skip_spaces(scanner.cursor));
        if (!*scanner.cursor)
            return;
        if (*scanner.cursor != '#')
            scan_statement(&scanner);
        move_to(&scanner, line_end(scanner.cursor));
    }
}
