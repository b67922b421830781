#include "support.h"

#include "base/each.h"

json_t *parse_json(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdelimit(g_strdup_vprintf(format, arguments), "'", '"');
    va_end(arguments);

    json_error_t error;
    json_t *value = json_loads(text, JSON_DECODE_ANY, &error);
    if (!value)
        g_error("%s in: %s", error.text, text);
    return value;
}

void assert_json(const json_t *actual, const char *expected)
{
    json_auto_t *parsed = parse_json("%s", expected);
    g_autofree char *text = json_format(parsed, JSON_SORT_KEYS);
    assert_text(json_format(actual, JSON_SORT_KEYS), text);
}

void assert_text(char *actual, const char *expected)
{
    g_assert_cmpstr(actual, ==, expected);
    g_free(actual);
}

char *diagnostics_text(const Diagnostics *diagnostics)
{
    GString *text = g_string_new(NULL);
    EACH (const Diagnostic, diagnostic, diagnostics->items) {
        g_autofree char *place = position_format(diagnostic->position);
        g_string_append_printf(text, "%s: %s: %s\n", place ?: "",
                               severity_name(diagnostic->severity), diagnostic->message);
    }
    return g_string_free(text, FALSE);
}

void assert_diagnosed(const Diagnostics *diagnostics, const char *expected)
{
    g_autofree char *text = diagnostics_text(diagnostics);
    if (!*expected || !strstr(text, expected))
        g_assert_cmpstr(text, ==, expected);
}
