#include "document/yaml_scalar.h"

#include "base/text.h"

#include <math.h>

static bool spells_null(const char *text)
{
    return g_strv_contains(WORDS("", "~", "null", "Null", "NULL"), text);
}

static json_t *integer_value(const char *text)
{
    static const struct {
        const char *prefix;
        guint base;
    } bases[] = {{"0x", 16}, {"0o", 8}, {"0b", 2}, {"0", 8}, {"", 10}};

    const char *digits = text + (*text == '-' || *text == '+');
    for (size_t i = 0; i < G_N_ELEMENTS(bases); i++) {
        size_t skipped = strlen(bases[i].prefix);
        guint64 value = 0;
        if (g_ascii_strncasecmp(digits, bases[i].prefix, skipped) == 0 &&
            g_ascii_string_to_unsigned(digits + skipped, bases[i].base, 0, G_MAXINT64, &value,
                                       NULL))
            return json_integer(*text == '-' ? -(json_int_t)value : (json_int_t)value);
    }
    return NULL;
}

static json_t *real_value(const char *text)
{
    if (text[strspn(text, "0123456789+-.eE")] || !strpbrk(text, ".eE"))
        return NULL;
    char *end = NULL;
    double value = g_ascii_strtod(text, &end);
    return !*end && isfinite(value) ? json_real(value) : NULL;
}

json_t *yaml_plain_value(const char *text)
{
    if (spells_null(text))
        return json_null();
    if (g_strv_contains(WORDS("true", "True", "TRUE"), text))
        return json_true();
    if (g_strv_contains(WORDS("false", "False", "FALSE"), text))
        return json_false();
    if (!strchr("0123456789+-.", *text) || g_str_has_prefix(text, "._"))
        return NULL;

    g_autoptr(GString) number = g_string_new(NULL);
    for (; *text; text++)
        if (*text != '_')
            g_string_append_c(number, *text);
    return integer_value(number->str) ?: real_value(number->str);
}

bool yaml_is_null(const YamlNode *node)
{
    return !node || (node->plain && spells_null(node->text));
}

const char *yaml_kind_name(const YamlNode *node)
{
    static const char *const names[] = {
        [YAML_SCALAR] = "a single value", [YAML_SEQUENCE] = "a list", [YAML_MAPPING] = "a mapping"};
    return yaml_is_null(node) ? "nothing" : names[node->kind];
}
