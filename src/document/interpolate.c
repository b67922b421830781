#include "document/interpolate.h"

#include "base/file.h"
#include "document/unread.h"

Variables *variables_new(char *const *assignments)
{
    Variables *variables = g_new0(Variables, 1);
    variables->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (; assignments && *assignments; assignments++) {
        g_auto(GStrv) parts = g_strsplit(*assignments, "=", 2);
        if (parts[0] && parts[1])
            variables_set(variables, parts[0], parts[1]);
    }
    return variables;
}

void variables_free(Variables *variables)
{
    if (!variables)
        return;
    g_hash_table_unref(variables->values);
    g_free(variables);
}

void variables_set(Variables *variables, const char *name, const char *value)
{
    g_hash_table_insert(variables->values, g_strdup(name), g_strdup(value));
}

const char *variables_get(const Variables *variables, const char *name)
{
    if (variables && !json_object_get(variables->asked, name))
        json_object_set(variables->asked, name, json_false());
    return variables ? g_hash_table_lookup(variables->values, name) : NULL;
}

void variables_set_all_unread(Variables *variables)
{
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, variables->values);
    while (g_hash_table_iter_next(&iter, NULL, NULL))
        g_hash_table_iter_replace(&iter, g_strdup(UNREAD));
    variables->has_unread = variables->all_unread = true;
}

const char *variables_get_or_unread(const Variables *variables, const char *name)
{
    return variables_get(variables, name) ?: variables && variables->all_unread ? UNREAD : NULL;
}

json_t *variables_to_json(const Variables *variables)
{
    json_t *object = json_object();
    GHashTableIter iter;
    void *name = NULL, *value = NULL;
    g_hash_table_iter_init(&iter, variables->values);
    while (g_hash_table_iter_next(&iter, &name, &value))
        json_object_set_new(object, name, json_string(value));
    return object;
}

void variables_add_missing(Variables *variables, const Variables *others)
{
    GHashTableIter iter;
    void *name = NULL, *value = NULL;
    g_hash_table_iter_init(&iter, others->values);
    while (g_hash_table_iter_next(&iter, &name, &value))
        if (!g_hash_table_contains(variables->values, name))
            variables_set(variables, name, variables->all_unread ? UNREAD : value);
    variables->has_unread |= others->has_unread;
    variables->all_unread |= others->all_unread;
}

typedef struct {
    const Scope *scope;
    GString *out;
    unsigned depth;
    const char *next_variable; /* the last result of find_variable(); valid up to there */
    bool failed;
} Expansion;

static void expand(Expansion *expansion, const char *text, const char *end);

G_GNUC_PRINTF(2, 3) static void refuse(Expansion *expansion, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    diagnose_as(expansion->scope->diagnostics, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_VARIABLE),
                expansion->scope->position, NULL, "%s", message);
    expansion->failed = true;
}

static void refuse_depth(Expansion *expansion)
{
    refuse(expansion, "${} is nested deeper than the limit of %d", INTERPOLATION_DEPTH_LIMIT);
}

static const char *name_end(const char *text, const char *end)
{
    const char *cursor = text;
    while (cursor < end && (g_ascii_isalpha(*cursor) || *cursor == '_' ||
                            (cursor > text && g_ascii_isdigit(*cursor))))
        cursor++;
    return cursor;
}

static const char *look_up(const Expansion *expansion, const char *name)
{
    const Scope *scope = expansion->scope;
    return variables_get_or_unread(scope->variables, name)
               ?: variables_get_or_unread(scope->fallback, name);
}

static void insert(Expansion *expansion, const char *name)
{
    const char *value = look_up(expansion, name);
    if (!value)
        diagnose_as(expansion->scope->diagnostics, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_VARIABLE),
                    expansion->scope->position, NULL,
                    "%s is not set, so it is empty; write ${%s:-} if that is meant, or $$%s "
                    "to leave it for the container",
                    name, name, name);
    else if (!g_utf8_validate(value, -1, NULL))
        refuse(expansion, "the value of %s is not UTF-8 text", name);
    else if (expansion->out->len + strlen(value) > TEXT_FILE_LIMIT)
        refuse(expansion, "with %s put in, the text passes the limit of 16 MiB", name);
    else
        g_string_append(expansion->out, value);
}

/* Braces pair up, so that a default can hold {{.Task.Slot}}. If they do not, the first closes. */
static const char *closing_brace(Expansion *expansion, const char *open, const char *end)
{
    int depth = 0;
    for (const char *cursor = open; cursor < end; cursor++) {
        depth += (*cursor == '{') - (*cursor == '}');
        if (depth == 0)
            return cursor;
        if (depth > INTERPOLATION_DEPTH_LIMIT) {
            refuse_depth(expansion);
            return NULL;
        }
    }
    const char *first = memchr(open, '}', (size_t)(end - open));
    if (!first)
        refuse(expansion, "\"${\" is not closed; write $$ for a dollar sign");
    return first;
}

static void require(Expansion *expansion, const char *name, const char *reason, const char *end)
{
    size_t start = expansion->out->len;
    expand(expansion, reason, end);
    reason = expansion->out->str + start;
    refuse(expansion, "%s is required, but %s%s%s", name,
           look_up(expansion, name) ? "empty" : "not set", *reason ? ": " : "", reason);
}

/* Expands what stands between "${" and "}". */
static void expand_braced(Expansion *expansion, const char *text, const char *end)
{
    const char *modifier = name_end(text, end);
    g_autofree char *name = g_strndup(text, (size_t)(modifier - text));
    bool empty_is_unset = *modifier == ':';
    const char *sign = modifier + empty_is_unset;
    if (!*name || (modifier < end && (sign == end || !strchr("-+?", *sign)))) {
        refuse(expansion,
               "\"${%s\" is followed by none of }, :-, -, :?, ?, :+ and +; write $$ for a "
               "dollar sign",
               name);
        return;
    }

    const char *value = look_up(expansion, name);
    bool is_set = value && (*value || !empty_is_unset);
    /* An unread variable may be empty, or not be set at all. */
    if (modifier == end || (is_set && (*sign != '+' || text_is_unread(value))))
        insert(expansion, name);
    else if (*sign == '?')
        require(expansion, name, sign + 1, end);
    else if (*sign == '-' || is_set)
        expand(expansion, sign + 1, end);
}

/* The first variable in the rest of the value, or else the value's end. */
static const char *find_variable(const char *text)
{
    for (; *(text += strcspn(text, "$")) && *++text; text += *text == '$')
        if (*text == '{' || name_end(text, text + 1) > text)
            break;
    return text;
}

static bool drops_lone_dollar(Expansion *expansion, const char *rest, const char *end)
{
    LoneDollars *lone = expansion->scope->lone_dollars;
    if (!lone)
        return false;
    if (expansion->next_variable < rest)
        expansion->next_variable = find_variable(rest);
    if (expansion->next_variable >= end)
        return false;
    lone->met = true;
    return lone->drop;
}

/* Expands what follows a "$", and returns where the text goes on. */
static const char *expand_dollar(Expansion *expansion, const char *text, const char *end)
{
    if (text < end && *text == '{') {
        const char *close = closing_brace(expansion, text, end);
        if (!close)
            return end;
        expand_braced(expansion, text + 1, close);
        return close + 1;
    }
    const char *after = name_end(text, end);
    if (after == text) {
        bool doubled = text < end && *text == '$';
        if (doubled || !drops_lone_dollar(expansion, text, end))
            g_string_append_c(expansion->out, '$');
        return text + doubled;
    }
    g_autofree char *name = g_strndup(text, (size_t)(after - text));
    insert(expansion, name);
    return after;
}

static void expand(Expansion *expansion, const char *text, const char *end)
{
    if (expansion->depth == INTERPOLATION_DEPTH_LIMIT) {
        refuse_depth(expansion);
        return;
    }
    expansion->depth++;
    while (text < end) {
        const char *dollar = memchr(text, '$', (size_t)(end - text)) ?: end;
        g_string_append_len(expansion->out, text, dollar - text);
        text = dollar < end ? expand_dollar(expansion, dollar + 1, end) : end;
    }
    expansion->depth--;
}

char *interpolate(const char *text, const Scope *scope)
{
    if (!strchr(text, '$'))
        return g_strdup(text);
    Expansion expansion = {scope, g_string_new(NULL), .next_variable = text};
    expand(&expansion, text, text + strlen(text));
    return g_string_free(expansion.out, expansion.failed);
}

/* Docker looks for each of these in turn, anywhere in `body`, so also inside a message. */
static void expand_as_docker(GString *out, char *body, const Variables *variables)
{
    static const char *const signs[] = {":-", "-", ":?", "?"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        char *sign = strstr(body, signs[i]);
        if (!sign)
            continue;
        *sign = '\0';
        const char *value = variables_get(variables, body);
        bool is_set = value && (*value || *signs[i] != ':');
        g_string_append(out, is_set ? value : sign + strlen(signs[i]));
        return;
    }
    g_string_append(out, variables_get(variables, body) ?: "");
}

char *interpolate_as_docker(const char *text, const Variables *variables)
{
    GString *out = g_string_new(NULL);
    for (const char *end = text + strlen(text); text < end;) {
        if (*text != '$' || *++text == '$') {
            g_string_append_c(out, *text++);
            continue;
        }
        bool braced = *text == '{';
        const char *name = text + braced, *after = name_end(name, end);
        if (after == name)
            continue;
        /* Even with no braces, a default follows, as far as the first "}". */
        char sign = after[*after == ':'];
        if (sign == '-' || sign == '?')
            after += strcspn(after, "}");
        if (braced && *after != '}')
            continue;
        g_autofree char *body = g_strndup(name, (size_t)(after - name));
        expand_as_docker(out, body, variables);
        text = after + braced;
    }
    return g_string_free(out, FALSE);
}
