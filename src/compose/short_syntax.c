#include "compose/short_syntax.h"

#include "document/merge_tags.h"
#include "document/scalars.h"
#include "document/unread.h"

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
                      G_GNUC_UNUSED const Schema *schema)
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
                         G_GNUC_UNUSED Position position, G_GNUC_UNUSED const Schema *schema)
{
    return json_pack("[ss]", "CMD-SHELL", text);
}

json_t *parse_as_required_key(const Reader *reader, const char *text, Position position,
                              const Schema *schema)
{
    const Schema *inner = schema_of_member(schema, schema->required);
    const Schema *single = inner->item ?: inner;
    json_t *value =
        origins_note(reader->origins, single->parse(reader, text, position, single), position);
    if (value && inner->item)
        value = json_pack("[o]", value);
    return value ? json_pack("{so}", schema->required, value) : NULL;
}

json_t *parse_env_file(const Reader *reader, const char *text, Position position,
                       const Schema *schema)
{
    json_t *file = parse_as_required_key(reader, text, position, schema);
    if (file)
        json_put(file, "format", json_string("docker"));
    return file;
}

json_t *read_named(const Reader *reader, const YamlNode *node, const Schema *schema)
{
    if (node->kind == YAML_MAPPING)
        return schema_read_plainly(reader, node, schema);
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

json_t *read_hosts(const Reader *reader, const YamlNode *node, G_GNUC_UNUSED const Schema *schema)
{
    static const Schema by_name = {.entry = &texts};
    json_t *hosts = json_array();
    json_auto_t *written = tags_strip(
        schema_read_plainly(reader, node, node->kind == YAML_MAPPING ? &by_name : &texts), NULL);
    JSON_EACH_MEMBER (name, addresses, written)
        JSON_EACH (address, addresses)
            add_host(reader, hosts, name, (int)strlen(name), json_string_value(address),
                     origins_of(reader->origins, address));
    JSON_EACH (entry, written) {
        const char *text = json_string_value(entry);
        if (reader->variables->has_unread && text_is_unread(text))
            text = UNREAD "=" UNREAD;
        size_t length = strcspn(text, strchr(text, '=') ? "=" : ":");
        add_host(reader, hosts, text, (int)length, text + length + (text[length] != '\0'),
                 origins_of(reader->origins, entry));
    }
    return hosts;
}
