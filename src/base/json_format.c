/*
 * JSON as text. jansson's writer prints each container's address, to look for cycles, and that is
 * most of its time. So the compact form, which requests and records have, is written here.
 */
#include "base/json.h"

static int append_chunk(const char *chunk, size_t size, void *text)
{
    g_string_append_len(text, chunk, (gssize)size);
    return 0;
}

static void append_by_jansson(GString *text, const json_t *value, size_t flags)
{
    /* At 17 digits, jansson's default, 0.1 is written as 0.10000000000000001. */
    json_dump_callback(value, append_chunk, text,
                       flags | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

static void append_string(GString *text, const char *string, size_t size)
{
    size_t plain = 0;
    while (plain < size && g_ascii_isprint(string[plain]) && string[plain] != '"' &&
           string[plain] != '\\')
        plain++;
    if (plain < size) {
        json_auto_t *escaped = json_stringn_nocheck(string, size);
        append_by_jansson(text, escaped, 0);
        return;
    }
    g_string_append_c(text, '"');
    g_string_append_len(text, string, (gssize)size);
    g_string_append_c(text, '"');
}

static void append_compact(GString *text, const json_t *value)
{
    if (json_is_string(value)) {
        append_string(text, json_string_value(value), json_string_length(value));
    } else if (json_is_array(value)) {
        g_string_append_c(text, '[');
        JSON_EACH (item, value) {
            if (item_index)
                g_string_append_c(text, ',');
            append_compact(text, item);
        }
        g_string_append_c(text, ']');
    } else if (json_is_object(value)) {
        g_string_append_c(text, '{');
        size_t start = text->len;
        JSON_EACH_MEMBER (key, member, value) {
            if (text->len > start)
                g_string_append_c(text, ',');
            append_string(text, key, json_object_iter_key_len(json_object_key_to_iter(key)));
            g_string_append_c(text, ':');
            append_compact(text, member);
        }
        g_string_append_c(text, '}');
    } else {
        append_by_jansson(text, value, 0);
    }
}

char *json_format(const json_t *value, size_t flags)
{
    GString *text = g_string_new(NULL);
    if (flags == JSON_COMPACT)
        append_compact(text, value ?: json_null());
    else
        append_by_jansson(text, value ?: json_null(), flags);
    return g_string_free(text, FALSE);
}
