#include "pipeline/drone/substitute_internal.h"

#include "base/each.h"
#include "base/units.h"

#include <fnmatch.h>

#define NAME_LETTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

/* Files expect these to be empty for other events. */
#define OPTIONAL_VARIABLES "^DRONE_(TAG|SEMVER|CALVER|PULL_REQUEST|CRON|BUILD_ACTION)"

/* A Drone server would set these. */
#define SERVER_VARIABLES                                                                           \
    "^DRONE_(REPO_(BRANCH|PRIVATE|VISIBILITY)|BUILD_(LINK|TRIGGER)|COMMIT_AUTHOR_AVATAR|SYSTEM_.*" \
    ")$"

/* Linux's limit on the size of one argument or variable. */
#define VALUE_LIMIT (128 * KIB)

/* While YAML is parsed, an expression's ASCII is shifted to this Unicode private use area. */
enum { PRIVATE_USE = 0x10ff00 };

/* The length of the expression that starts at `text` and ends on its line, or 0. */
static size_t expression_length(const char *text)
{
    unsigned depth = 0;
    for (const char *c = text; *c && *c != '\n'; c++) {
        depth += c[0] == '$' && c[1] == '{';
        if (*c == '}' && --depth == 0)
            return (size_t)(c + 1 - text);
    }
    return 0;
}

static char *hide_expressions(const char *text)
{
    GString *hidden = g_string_new(NULL);
    const char *end = text, *search_from = text; /* `end` is that of the last expression */
    for (const char *c = text; *c; c = g_utf8_next_char(c)) {
        if (c >= search_from && g_str_has_prefix(c, "$$")) {
            search_from = c + 2;
        } else if (c >= search_from && g_str_has_prefix(c, "${")) {
            end = c + expression_length(c);
            search_from = end > c ? end : c + strcspn(c, "\n");
        }
        gunichar character = g_utf8_get_char(c);
        g_string_append_unichar(hidden,
                                c < end && character < 0x80 ? character + PRIVATE_USE : character);
    }
    return g_string_free(hidden, FALSE);
}

static void restore_expressions(char *text)
{
    char *to = text;
    for (const char *from = text; *from;) {
        gunichar character = g_utf8_get_char(from);
        from = g_utf8_next_char(from);
        bool is_hidden = character > PRIVATE_USE && character < PRIVATE_USE + 0x80;
        to += g_unichar_to_utf8(is_hidden ? character - PRIVATE_USE : character, to);
    }
    *to = '\0';
}

YamlTree *substitute_parse(const char *text, const char *name, Diagnostics *diagnostics)
{
    g_autofree char *hidden = hide_expressions(text);
    YamlTree *tree = yaml_tree_parse(hidden, name, diagnostics);
    EACH (const YamlNode, node, tree ? tree->nodes : NULL)
        if (node->text)
            restore_expressions((char *)node->text);
    return tree;
}

/* `sign` is the operator, such as ":-". */
typedef char *Operation(const char *value, const char *sign, const char *first, const char *second);

static char *or_default(const char *value, G_GNUC_UNUSED const char *sign, const char *first,
                        G_GNUC_UNUSED const char *second)
{
    return g_strdup(*value ? value : first);
}

static char *change_case(const char *value, const char *sign, G_GNUC_UNUSED const char *first,
                         G_GNUC_UNUSED const char *second)
{
    const char *rest = sign[1] || !*value ? value + strlen(value) : g_utf8_next_char(value);
    g_autofree char *changed = (*sign == '^' ? g_utf8_strup : g_utf8_strdown)(value, rest - value);
    return g_strconcat(changed, rest, NULL);
}

/* NULL unless the position and the length are numbers. */
static char *substring(const char *value, G_GNUC_UNUSED const char *sign, const char *first,
                       const char *second)
{
    gint64 size = g_utf8_strlen(value, -1), start = 0, length = size;
    if (!g_ascii_string_to_signed(first + strspn(first, " "), 10, G_MININT, G_MAXINT, &start,
                                  NULL) ||
        (*second && !g_ascii_string_to_signed(second, 10, G_MININT, G_MAXINT, &length, NULL)))
        return NULL;
    start = CLAMP(start < 0 ? size + start : start, 0, size);
    gint64 end = length < 0 ? size + length : start + length;
    return g_utf8_substring(value, (glong)start, (glong)CLAMP(end, start, size));
}

static char *trim(const char *value, const char *sign, const char *pattern,
                  G_GNUC_UNUSED const char *second)
{
    size_t size = strlen(value);
    for (size_t i = 0; i <= size; i++) {
        size_t length = sign[1] ? size - i : i, border = *sign == '#' ? length : size - length;
        if ((value[border] & 0xc0) == 0x80)
            continue;
        g_autofree char *head = g_strndup(value, border);
        if (fnmatch(pattern, *sign == '#' ? head : value + border, 0) == 0)
            return g_strdup(*sign == '#' ? value + border : head);
    }
    return g_strdup(value);
}

/* Unlike bash, Drone takes `old` as plain text. */
static char *replace(const char *value, const char *sign, const char *old, const char *new)
{
    GString *text = g_string_new(value);
    size_t length = strlen(old);
    if (sign[1] == '#' && g_str_has_prefix(value, old))
        g_string_prepend(g_string_erase(text, 0, (gssize)length), new);
    else if (sign[1] == '%' && g_str_has_suffix(value, old))
        g_string_append(g_string_truncate(text, text->len - length), new);
    else if (length && (!sign[1] || sign[1] == '/'))
        g_string_replace(text, old, new,
                         sign[1] ? (guint)(VALUE_LIMIT / MAX(strlen(new), 1)) + 1 : 1);
    return g_string_free(text, FALSE);
}

/* The longer signs come first. `stops` ends the first argument, and is NULL if there is none. */
static const struct {
    const char *sign;
    Operation *apply;
    const char *stops;
} operators[] = {
    {":-", or_default, "}"}, {":=", or_default, "}"}, {":?", or_default, "}"},
    {":+", or_default, "}"}, {"=", or_default, "}"},  {":", substring, ":}"},
    {"^^", change_case},     {"^", change_case},      {",,", change_case},
    {",", change_case},      {"##", trim, "}"},       {"#", trim, "}"},
    {"%%", trim, "}"},       {"%", trim, "}"},        {"//", replace, "/}"},
    {"/#", replace, "/}"},   {"/%", replace, "/}"},   {"/", replace, "/}"},
};

typedef struct {
    const Scope *scope;
    const char *cursor;
    unsigned depth;
    bool has_shell_syntax; /* a variable's value has shell syntax */
} Expander;

static bool looks_like_code(const char *text)
{
    return strpbrk(text, "\n\"#$&'()*;<>?[\\`|{~") != NULL;
}

static void warn_of_unset(const Scope *scope, const char *name)
{
    if (g_regex_match_simple(SERVER_VARIABLES, name, 0, 0))
        diagnose_as(scope->diagnostics, SEVERITY_WARNING,
                    DIAGNOSIS(PROBLEM_VARIABLE, REMEDY_GIVE_BUILD_VARIABLE, name), scope->position,
                    NULL, "${%s} is not known, so it is empty", name);
    else if (!g_regex_match_simple(OPTIONAL_VARIABLES, name, 0, 0))
        diagnose_warning(scope->diagnostics, scope->position,
                         "${%s} is not set, so it is empty; for the shell's own, write $${%s}",
                         name, name);
}

static const char *look_up(Expander *expander, const char *name)
{
    const char *value = variables_get(expander->scope->variables, name);
    if (!value && *expander->cursor == '}')
        warn_of_unset(expander->scope, name);
    expander->has_shell_syntax |= value && looks_like_code(value);
    return value ?: "";
}

static char *expand_expression(Expander *expander);

static char *expand_argument(Expander *expander, const char *stops, bool has_escapes)
{
    g_autoptr(GString) text = g_string_new(NULL);
    while (!strchr(stops, *expander->cursor) && text->len <= VALUE_LIMIT) {
        const char *c = expander->cursor;
        if (g_str_has_prefix(c, "${")) {
            g_autofree char *inner = expand_expression(expander);
            if (!inner)
                return NULL;
            g_string_append(text, inner);
            continue;
        }
        c += has_escapes && *c == '\\' && (c[1] == '/' || c[1] == '\\');
        g_string_append_c(text, *c);
        expander->cursor = c + 1;
    }
    return g_string_free(g_steal_pointer(&text), FALSE);
}

static char *operate(Expander *expander, const char *value)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (!g_str_has_prefix(expander->cursor, operators[i].sign))
            continue;
        expander->cursor += strlen(operators[i].sign);
        const char *stops = operators[i].stops;
        bool has_escapes = operators[i].apply == replace;
        g_autofree char *first =
            stops ? expand_argument(expander, stops, has_escapes) : g_strdup("");
        bool has_second = first && stops && stops[1] && *expander->cursor == *stops;
        expander->cursor += has_second;
        g_autofree char *second =
            has_second ? expand_argument(expander, "}", has_escapes) : g_strdup("");
        return first && second ? operators[i].apply(value, operators[i].sign, first, second) : NULL;
    }
    return g_strdup(value);
}

/* From "${" to past its "}". NULL if it is not valid. */
static char *expand_expression(Expander *expander)
{
    bool wants_length = expander->cursor[2] == '#';
    const char *start = expander->cursor + 2 + wants_length;
    g_autofree char *name = g_strndup(start, strspn(start, NAME_LETTERS));
    if (!*name || ++expander->depth > INTERPOLATION_DEPTH_LIMIT)
        return NULL;
    expander->cursor = start + strlen(name);
    const char *value = look_up(expander, name);
    g_autofree char *result =
        wants_length ? g_strdup_printf("%ld", g_utf8_strlen(value, -1)) : operate(expander, value);
    if (!result || *expander->cursor != '}' || strlen(result) > VALUE_LIMIT)
        return NULL;
    expander->cursor++;
    expander->depth--;
    return g_steal_pointer(&result);
}

/* A wrong answer, as after an apostrophe in a comment, gives wrong text but never code. */
static bool ends_in_single_quotes(const char *command)
{
    int quote = 0;
    for (const char *c = command; *c; c++) {
        if (*c == '\\' && quote != '\'' && c[1])
            c++;
        else if (quote ? *c == quote : *c == '\'' || *c == '"')
            quote = quote ? 0 : (guchar)*c;
    }
    return quote == '\'';
}

static void pass_as_data(GString *command, GString *assignments, const char *value)
{
    g_autofree char *quoted = g_shell_quote(value);
    size_t number = assignments->len;
    g_string_append_printf(assignments, "berth_%zu=%s\n", number, quoted);
    g_string_append_printf(
        command, ends_in_single_quotes(command->str) ? "'\"${berth_%zu}\"'" : "${berth_%zu}",
        number);
}

static char *expand(const char *text, const Scope *scope, bool for_shell)
{
    g_autoptr(GString) result = g_string_new(NULL);
    g_autoptr(GString) assignments = g_string_new(NULL);
    for (Expander expander = {scope, text}; *expander.cursor; expander.has_shell_syntax = false) {
        const char *start = expander.cursor;
        if (!g_str_has_prefix(start, "${")) {
            g_string_append_c(result, *start);
            expander.cursor += g_str_has_prefix(start, "$$") ? 2 : 1;
            continue;
        }
        g_autofree char *value = expand_expression(&expander);
        if (!value || result->len + assignments->len > VALUE_LIMIT) {
            diagnose_error(scope->diagnostics, scope->position,
                           value ? "with \"%.*s\" put in, the value is longer than 128 KiB"
                                 : "cannot substitute \"%.*s\"; for the shell's own, write $${...}",
                           (int)(expression_length(start) ?: strcspn(start, "\n")), start);
            return NULL;
        }
        if (for_shell && expander.has_shell_syntax && looks_like_code(value))
            pass_as_data(result, assignments, value);
        else
            g_string_append(result, value);
    }
    return g_strconcat(assignments->str, result->str, NULL);
}

char *substitute(const char *text, const Scope *scope)
{
    return expand(text, scope, false);
}

char *substitute_command(const char *text, const Scope *scope)
{
    return expand(text, scope, true);
}
