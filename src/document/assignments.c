#include "document/assignments.h"

#include "base/each.h"
#include "document/scalars.h"
#include "document/yaml_scalar.h"

static const Schema texts = {"a list or a mapping", .item = &(const Schema){"text", parse_text}};

/* The fewest digits that parse to the same number, with an exponent only where Go uses one. */
static char *real_as_docker_writes(double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE], format[8];
    int decimals = 0;
    do {
        g_snprintf(format, sizeof format, "%%.%de", decimals);
        g_ascii_formatd(text, sizeof text, format, number);
    } while (g_ascii_strtod(text, NULL) != number && ++decimals < 17);

    int exponent = (int)g_ascii_strtoll(strchr(text, 'e') + 1, NULL, 10);
    if (exponent >= -4 && exponent < 6) {
        g_snprintf(format, sizeof format, "%%.%df", MAX(decimals - exponent, 0));
        g_ascii_formatd(text, sizeof text, format, number);
    }
    return g_strdup(text);
}

/* Docker and Compose turn an unquoted number back into text, so 1.10 reaches a container as 1.1. */
static json_t *read_assigned_value(const Reader *reader, const YamlNode *node, const Schema *schema)
{
    json_auto_t *typed = node->plain ? yaml_plain_value(node->text) : NULL;
    if (!typed)
        return schema_read_plainly(reader, node, schema);
    g_autofree char *text =
        json_is_real(typed) ? real_as_docker_writes(json_real_value(typed)) : json_format(typed, 0);
    if (json_is_number(typed) && !g_str_equal(text, node->text))
        diagnose_warning(reader->diagnostics, node->position,
                         "the value of %s is read as a number, which changes its spelling; put it "
                         "in quotes to keep it",
                         reader->key);
    return json_string(text);
}

static void read_assignment_list(const Reader *reader, const YamlNode *node, json_t *map,
                                 json_t *valueless)
{
    json_auto_t *list = schema_read_plainly(reader, node, &texts);
    JSON_EACH (item, list) {
        const char *text = json_string_value(item);
        Position position = origins_of(reader->origins, item);
        size_t length = strcspn(text, "=");
        if (!length && *text)
            diagnose_error(reader->diagnostics, position, "an entry of %s has no name before \"=\"",
                           reader->key);
        if (!length)
            continue;
        json_t *value = text[length] ? json_string(text + length + 1) : json_copy(valueless);
        json_object_setn_new(map, text, length, origins_note(reader->origins, value, position));
    }
}

static json_t *read_map(const Reader *reader, const YamlNode *node, json_t *valueless)
{
    static const Schema value_schema = {"text or a number", parse_text,
                                        .read = read_assigned_value};
    json_t *map = json_object();
    if (node->kind != YAML_MAPPING) {
        read_assignment_list(reader, node, map, valueless);
        return map;
    }
    EACH (const YamlPair, pair, node->items) {
        const Reader inner = reader_enter(reader, pair->key->text);
        json_object_set_new(map, inner.key,
                            schema_read(&inner, pair->value, &value_schema)
                                ?: json_copy(valueless));
    }
    return map;
}

json_t *read_assignments(const Reader *reader, const YamlNode *node,
                         G_GNUC_UNUSED const Schema *schema)
{
    json_auto_t *empty = json_string("");
    return read_map(reader, node, empty);
}

json_t *read_environment(const Reader *reader, const YamlNode *node,
                         G_GNUC_UNUSED const Schema *schema)
{
    return read_map(reader, node, json_null());
}
