#include "template/unicode_internal.h"

Span span_of(const Value *string)
{
    return (Span){string->text, string->text + string->length};
}

size_t span_length(Span span)
{
    return (size_t)(span.end - span.start);
}

const Value *string_from_span(Evaluation *eval, Span span)
{
    return string_new(eval, span.start, span_length(span));
}

static bool is_in(const char *character, const char *set)
{
    enum { NEXT_LINE = 0x85 };
    gunichar c = g_utf8_get_char(character);
    if (set)
        return g_utf8_strchr(set, -1, c);
    return g_unichar_isspace(c) || c == '\v' || c == NEXT_LINE;
}

Span span_trim_start(Span span, const char *set)
{
    while (span.start < span.end && is_in(span.start, set))
        span.start = g_utf8_next_char(span.start);
    return span;
}

Span span_trim_end(Span span, const char *set)
{
    while (span.start < span.end && is_in(g_utf8_prev_char(span.end), set))
        span.end = g_utf8_prev_char(span.end);
    return span;
}

static bool is_flag_letter(gunichar c)
{
    return c >= 0x1f1e6 && c <= 0x1f1ff;
}

/* Marks, joiners, skin tones, and the tags of regional flags. */
static bool extends(gunichar c)
{
    return g_unichar_ismark(c) || c == 0x200c || c == 0x200d || (c >= 0x1f3fb && c <= 0x1f3ff) ||
           (c >= 0xe0020 && c <= 0xe007f);
}

/* The rules of Unicode's annex 29 that text in normal form C has a use for. */
static const char *next_character(const char *text)
{
    gunichar first = g_utf8_get_char(text), last = first;
    const char *next = g_utf8_next_char(text);
    if (g_unichar_iscntrl(first))
        return next + (first == '\r' && *next == '\n');
    if (is_flag_letter(first) && is_flag_letter(g_utf8_get_char(next)))
        next = g_utf8_next_char(next);
    for (gunichar c; (c = g_utf8_get_char(next)) >= 0x80; next = g_utf8_next_char(next), last = c)
        if (!extends(c) && !(last == 0x200d && g_unichar_type(c) == G_UNICODE_OTHER_SYMBOL))
            break;
    return next;
}

GPtrArray *string_characters(Evaluation *eval, const Value *string)
{
    if (!evaluation_allows(eval, string->length * sizeof(char *)))
        return NULL;
    GPtrArray *starts = g_ptr_array_new();
    for (const char *c = string->text; *c; c = next_character(c))
        g_ptr_array_add(starts, (void *)c);
    g_ptr_array_add(starts, string->text + string->length);
    return starts;
}
