/*
 * jansson's lexer takes 200 instructions a byte, which made it half of a large plan. This reads
 * what nearly all of an engine's replies consist of, and hands jansson every other token: text
 * with escapes or beyond ASCII, and numbers that are not small and whole.
 */
#include "base/json.h"

enum { MAX_DEPTH = 64, MAX_DIGITS = 18, SHARED_TEXTS = 1024 };

typedef struct {
    const char *at, *end;
    json_t *texts[SHARED_TEXTS]; /* the last of each hash, since a list repeats most of them */
} Parser;

typedef struct {
    const char *start;
    size_t length;
    unsigned hash;
    bool plain;
} Text;

static char peek(Parser *parser)
{
    for (; parser->at < parser->end; parser->at++)
        if (*parser->at != ' ' && *parser->at != '\n')
            return *parser->at;
    return '\0';
}

static bool take(Parser *parser, char expected)
{
    bool found = peek(parser) == expected;
    parser->at += found;
    return found;
}

static bool scan_text(Parser *parser, Text *text)
{
    if (!take(parser, '"'))
        return false;
    const char *at = parser->at;
    unsigned hash = 0;
    bool plain = true;
    for (; at < parser->end && *at != '"'; at++) {
        guchar byte = (guchar)*at;
        hash = hash * 31 + byte;
        if (byte < ' ' || byte > '~' || byte == '\\') {
            plain = false;
            at += byte == '\\' && at + 1 < parser->end;
        }
    }
    *text = (Text){parser->at, (size_t)(at - parser->at), hash, plain};
    parser->at = at;
    return take(parser, '"');
}

static json_t *decode_text(const Text *text)
{
    return json_loadb(text->start - 1, text->length + 2, JSON_DECODE_ANY, NULL);
}

static json_t *parse_text(Parser *parser)
{
    Text text;
    if (!scan_text(parser, &text))
        return NULL;
    if (!text.plain)
        return decode_text(&text);
    json_t **shared = &parser->texts[text.hash % SHARED_TEXTS];
    if (!*shared || json_string_length(*shared) != text.length ||
        memcmp(json_string_value(*shared), text.start, text.length) != 0) {
        json_decref(*shared);
        *shared = json_stringn_nocheck(text.start, text.length);
    }
    return json_incref(*shared);
}

/* A number, true, false or null. */
static json_t *parse_word(Parser *parser)
{
    const char *start = parser->at;
    while (parser->at < parser->end && !strchr(",]} \n", *parser->at))
        parser->at++;
    size_t length = (size_t)(parser->at - start), digits = 0;
    json_int_t number = 0;
    for (; digits < MIN(length, MAX_DIGITS) && g_ascii_isdigit(start[digits]); digits++)
        number = number * 10 + (start[digits] - '0');
    if (length && digits == length && (*start != '0' || length == 1))
        return json_integer(number);
    if (length == strlen("null") && memcmp(start, "null", length) == 0)
        return json_null();
    return json_loadb(start, length, JSON_DECODE_ANY, NULL);
}

static json_t *parse_value(Parser *parser, unsigned depth);

static bool parse_entry(Parser *parser, json_t *container, unsigned depth)
{
    if (json_is_array(container))
        return json_array_append_new(container, parse_value(parser, depth)) == 0;
    Text key;
    if (!scan_text(parser, &key) || !take(parser, ':'))
        return false;
    json_auto_t *decoded = key.plain ? NULL : decode_text(&key);
    return json_object_setn_new_nocheck(container,
                                        key.plain ? key.start : json_string_value(decoded),
                                        key.plain ? key.length : json_string_length(decoded),
                                        parse_value(parser, depth)) == 0;
}

static json_t *parse_value(Parser *parser, unsigned depth)
{
    char first = peek(parser), last = first == '{' ? '}' : ']';
    if (first != '{' && first != '[')
        return first == '"' ? parse_text(parser) : parse_word(parser);
    parser->at++;
    json_auto_t *container = first == '{' ? json_object() : json_array();
    if (take(parser, last))
        return g_steal_pointer(&container);
    while (depth < MAX_DEPTH && parse_entry(parser, container, depth + 1))
        if (!take(parser, ','))
            return take(parser, last) ? g_steal_pointer(&container) : NULL;
    return NULL;
}

json_t *json_parse(const char *text, size_t size)
{
    if (!size)
        return NULL;
    Parser parser = {text, text + size};
    json_auto_t *value = parse_value(&parser, 0);
    for (size_t i = 0; i < SHARED_TEXTS; i++)
        json_decref(parser.texts[i]);
    bool whole = (json_is_object(value) || json_is_array(value)) && !peek(&parser) &&
                 parser.at == parser.end;
    return whole ? g_steal_pointer(&value) : json_loadb(text, size, 0, NULL);
}
