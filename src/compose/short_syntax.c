#include "compose/short_syntax.h"

#include "base/each.h"
#include "document/merge_tags.h"
#include "document/scalars.h"
#include "document/yaml_scalar.h"

#define SPACES " \t\r\n"

static const Schema text_item = {"text", parse_text};
static const Schema texts = {"a list or a mapping", .item = &text_item};

/* Returns the end of the word, or NULL if a quote is left open. */
static const char *scan_word(const char *text, GString *word)
{
    char quote = '\0';
    for (; *text && (quote || !strchr(SPACES, *text)); text++) {
        if (*text == '\\' && quote != '\'' && text[1])
            g_string_append_c(word, *++text);
        else if (quote ? *text == quote : *text == '"' || *text == '\'')
            quote = (char)(quote ? 0 : *text);
        else
            g_string_append_c(word, *text);
    }
    return quote ? NULL : text;
}

json_t *parse_command(const Reader *reader, const char *text, Position position,
                      G_GNUC_UNUSED const Schema *shape)
{
    json_auto_t *words = json_array();
    while (*(text += strspn(text, SPACES))) {
        if (*text == '#') {
            text += strcspn(text, "\n");
            continue;
        }
        g_autoptr(GString) word = g_string_new(NULL);
        text = scan_word(text, word);
        if (!text) {
            diagnose_error(reader->diagnostics, position, "%s has a quote that is not closed",
                           reader->key);
            return NULL;
        }
        json_array_append_new(words, json_string(word->str));
    }
    return json_incref(words);
}

json_t *parse_shell_test(G_GNUC_UNUSED const Reader *reader, const char *text,
                         G_GNUC_UNUSED Position position, G_GNUC_UNUSED const Schema *shape)
{
    return json_pack("[ss]", "CMD-SHELL", text);
}

json_t *parse_as_required_key(const Reader *reader, const char *text, Position position,
                              const Schema *shape)
{
    const Schema *inner = schema_of_member(shape, shape->required);
    const Schema *single = inner->item ?: inner;
    json_t *value =
        origins_note(reader->origins, single->parse(reader, text, position, single), position);
    if (value && inner->item)
        value = json_pack("[o]", value);
    return value ? json_pack("{so}", shape->required, value) : NULL;
}

json_t *parse_env_file(const Reader *reader, const char *text, Position position,
                       const Schema *shape)
{
    json_t *file = parse_as_required_key(reader, text, position, shape);
    if (file)
        json_put(file, "format", json_string("docker"));
    return file;
}

/* The fewest digits that give the number back, with an exponent only where Go uses one. */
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
static json_t *read_assigned_value(const Reader *reader, const YamlNode *node, const Schema *shape)
{
    json_auto_t *typed = node->plain ? yaml_plain_value(node->text) : NULL;
    if (!typed)
        return schema_read_plainly(reader, node, shape);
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
                         G_GNUC_UNUSED const Schema *shape)
{
    json_auto_t *empty = json_string("");
    return read_map(reader, node, empty);
}

json_t *read_environment(const Reader *reader, const YamlNode *node,
                         G_GNUC_UNUSED const Schema *shape)
{
    return read_map(reader, node, json_null());
}

json_t *read_named(const Reader *reader, const YamlNode *node, const Schema *shape)
{
    if (node->kind == YAML_MAPPING)
        return schema_read_plainly(reader, node, shape);
    json_auto_t *names = schema_read_plainly(reader, node, &texts);
    json_t *map = json_object();
    JSON_EACH (name, names)
        json_object_set_new(
            map, json_string_value(name),
            origins_note(reader->origins, json_object(), origins_of(reader->origins, name)));
    return map;
}

static void add_host(const Reader *reader, json_t *hosts, const char *name, int name_length,
                     const char *address, Position position)
{
    int length = (int)strlen(address);
    bool bracketed = length > 2 && address[0] == '[' && address[length - 1] == ']';
    if (!name_length || !length) {
        diagnose_error(reader->diagnostics, position, "%s takes NAME=ADDRESS or NAME:ADDRESS",
                       reader->key);
        return;
    }
    json_t *host =
        json_sprintf("%.*s=%.*s", name_length, name, length - 2 * bracketed, address + bracketed);
    json_array_append_new(hosts, origins_note(reader->origins, host, position));
}

json_t *read_hosts(const Reader *reader, const YamlNode *node, G_GNUC_UNUSED const Schema *shape)
{
    static const Schema by_name = {.entry = &texts};
    json_t *hosts = json_array();
    json_auto_t *written = marks_strip(
        schema_read_plainly(reader, node, node->kind == YAML_MAPPING ? &by_name : &texts), NULL);
    JSON_EACH_MEMBER (name, addresses, written)
        JSON_EACH (address, addresses)
            add_host(reader, hosts, name, (int)strlen(name), json_string_value(address),
                     origins_of(reader->origins, address));
    JSON_EACH (entry, written) {
        const char *text = json_string_value(entry);
        size_t length = strcspn(text, strchr(text, '=') ? "=" : ":");
        add_host(reader, hosts, text, (int)length, text + length + (text[length] != '\0'),
                 origins_of(reader->origins, entry));
    }
    return hosts;
}
