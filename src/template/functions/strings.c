/* Functions on strings. */
#include "template/functions_internal.h"

#include "base/each.h"
#include "template/unicode_internal.h"

enum { UPPER, LOWER, TITLE };
enum { AT_START, AT_END, ANYWHERE };

static bool separates_words(gunichar c)
{
    return c < 0x80 ? !g_ascii_isalnum(c) && c != '_' : g_unichar_isspace(c);
}

/* Letter by letter, as Go does it: the locale is ignored, and "ß" stays one letter. */
static const Value *change_case(const FunctionCall *call)
{
    int variant = call->function->variant;
    GString *text = g_string_new(NULL);
    gunichar previous = ' ';
    for (const char *next = call->at[0]->text; *next; next = g_utf8_next_char(next)) {
        gunichar c = g_utf8_get_char(next);
        g_string_append_unichar(text, variant == UPPER            ? g_unichar_toupper(c)
                                      : variant == LOWER          ? g_unichar_tolower(c)
                                      : separates_words(previous) ? g_unichar_totitle(c)
                                                                  : c);
        previous = c;
    }
    return string_take(call->eval, g_string_free(text, FALSE));
}

static const Value *trim(const FunctionCall *call)
{
    const char *set = call->count > 1 ? call->at[1]->text : NULL;
    return string_from_span(call->eval,
                            span_trim_end(span_trim_start(span_of(call->at[0]), set), set));
}

static const Value *chomp(const FunctionCall *call)
{
    return string_from_span(call->eval, span_trim_end(span_of(call->at[0]), "\r\n"));
}

static bool has_part(const FunctionCall *call)
{
    const char *text = call->at[0]->text, *part = call->at[1]->text;
    return call->function->variant == AT_START ? g_str_has_prefix(text, part)
           : call->function->variant == AT_END ? g_str_has_suffix(text, part)
                                               : strstr(text, part) != NULL;
}

static const Value *test_part(const FunctionCall *call)
{
    return bool_new(call->eval, has_part(call));
}

static const Value *trim_part(const FunctionCall *call)
{
    size_t cut = has_part(call) ? call->at[1]->length : 0;
    return string_new(call->eval,
                      call->at[0]->text + (call->function->variant == AT_START ? cut : 0),
                      call->at[0]->length - cut);
}

/* An empty separator cuts between all code points. */
static const Value *cut_at(Evaluation *eval, const char *text, const char *separator)
{
    Value *pieces = list_new(eval);
    if (!*text && !*separator)
        return pieces;
    for (;;) {
        const char *end = *separator ? strstr(text, separator) : g_utf8_next_char(text);
        if (!list_add(eval, pieces,
                      string_new(eval, text, end ? (size_t)(end - text) : strlen(text))))
            return NULL;
        if (!end || !*end)
            return pieces;
        text = end + strlen(separator);
    }
}

static const Value *glue(Evaluation *eval, const Value *strings, const char *separator)
{
    if (!strings)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    EACH (const Value, string, strings->items)
        if ((string_index && !evaluation_append(eval, text, separator, strlen(separator))) ||
            !evaluation_append(eval, text, string->text, string->length))
            return NULL;
    return string_new(eval, text->str, text->len);
}

static const Value *split(const FunctionCall *call)
{
    return cut_at(call->eval, call->at[1]->text, call->at[0]->text);
}

static const Value *join(const FunctionCall *call)
{
    Value *strings = list_new(call->eval);
    for (size_t i = 1; i < call->count; i++)
        if (!list_add_all(call->eval, strings, call->at[i]))
            return NULL;
    return glue(call->eval, strings, call->at[0]->text);
}

static const Value *indent(const FunctionCall *call)
{
    int64_t width = call_integer(call, 0);
    if (width < 0 || width > MIB)
        return evaluation_fail(call->eval, "the number of spaces must be from 0 to %d", (int)MIB);
    g_autofree char *line_start = g_strdup_printf("\n%*s", (int)width, "");
    return glue(call->eval, cut_at(call->eval, call->at[1]->text, "\n"), line_start);
}

static const Value *replace(const FunctionCall *call)
{
    const Value *subject = call->at[0], *search = call->at[1];
    const char *replacement = call->at[2]->text;
    if (search->length &&
        (search->length == 1 || search->text[0] != '/' || search->text[search->length - 1] != '/'))
        return glue(call->eval, cut_at(call->eval, subject->text, search->text), replacement);
    if (search->length) {
        g_autofree char *pattern = g_strndup(search->text + 1, search->length - 2);
        return replace_pattern(call->eval, subject, pattern, replacement);
    }
    /* An empty search text matches everywhere, as an empty pattern does. */
    g_autoptr(GString) literal = g_string_new(replacement);
    g_string_replace(literal, "$", "$$", 0);
    return replace_pattern(call->eval, subject, "", literal->str);
}

/* A negative offset counts from the end, and a negative length takes the rest. */
static const Value *substring(const FunctionCall *call)
{
    g_autoptr(GPtrArray) starts = string_characters(call->eval, call->at[0]);
    if (!starts)
        return NULL;
    int64_t count = starts->len - 1, offset = call_integer(call, 1), length = call_integer(call, 2);
    int64_t first = CLAMP(offset < 0 ? offset + count : offset, 0, count);
    int64_t end = length < 0 ? count : first + MIN(length, count - first);
    return string_from_span(call->eval, (Span){starts->pdata[first], starts->pdata[end]});
}

static const Value *reverse(const FunctionCall *call)
{
    g_autoptr(GPtrArray) starts = string_characters(call->eval, call->at[0]);
    if (!starts)
        return NULL;
    GString *text = g_string_new(NULL);
    for (guint i = starts->len - 1; i > 0; i--) {
        Span character = {starts->pdata[i - 1], starts->pdata[i]};
        g_string_append_len(text, character.start, (gssize)span_length(character));
    }
    return string_take(call->eval, g_string_free(text, FALSE));
}

const Function string_functions[] = {
    {"chomp", "s", chomp},
    {"endswith", "ss", test_part, AT_END},
    {"indent", "is", indent},
    {"join", "sLL*", join},
    {"lower", "s", change_case, LOWER},
    {"replace", "sss", replace},
    {"split", "ss", split},
    {"startswith", "ss", test_part, AT_START},
    {"strcontains", "ss", test_part, ANYWHERE},
    {"strrev", "s", reverse},
    {"substr", "sii", substring},
    {"title", "s", change_case, TITLE},
    {"trim", "ss", trim},
    {"trimprefix", "ss", trim_part, AT_START},
    {"trimspace", "s", trim},
    {"trimsuffix", "ss", trim_part, AT_END},
    {"upper", "s", change_case, UPPER},
    {0},
};
