#include "document/schema.h"

#include "base/each.h"
#include "base/text.h"
#include "document/deferred.h"
#include "document/merge_tags.h"
#include "document/unread.h"
#include "document/yaml_scalar.h"

/* A scalar's text with variables put in, or NULL after an error. */
static char *scalar_text(const Reader *reader, const YamlNode *node)
{
    const Scope scope = {reader->variables, NULL, node->position, reader->diagnostics,
                         reader->lone_dollars};
    return (reader->interpolate ?: interpolate)(node->text, &scope);
}

Reader reader_enter(const Reader *reader, const char *key)
{
    Reader inner = *reader;
    inner.key = key;
    inner.outer = reader;
    return inner;
}

json_t *reader_refuse(const Reader *reader, const char *text, Position position,
                      const Schema *schema)
{
    diagnose_error(reader->diagnostics, position, "%s takes %s, not \"%s\"", reader->key,
                   schema->expects, text);
    return NULL;
}

static const Key *find_key(const Schema *schema, const char *name)
{
    for (const Key *key = schema->keys; key && key->name; key++)
        if (g_str_equal(key->name, name))
            return key;
    return NULL;
}

const Schema *schema_of_member(const Schema *schema, const char *key)
{
    if (!schema)
        return NULL;
    const Key *known = find_key(schema, key);
    return known ? known->schema : schema->entry;
}

/* Extensions and keys without a schema are kept as written, for `berth config` to show. */
static json_t *read_anything(const Reader *reader, const YamlNode *node)
{
    if (node->kind == YAML_SCALAR) {
        json_t *typed = node->plain ? yaml_plain_value(node->text) : NULL;
        g_autofree char *text = typed ? NULL : scalar_text(reader, node);
        return typed ?: json_string(text);
    }
    json_t *value = node->kind == YAML_MAPPING ? json_object() : json_array();
    if (node->kind == YAML_MAPPING)
        EACH (const YamlPair, pair, node->items)
            json_object_set_new(value, pair->key->text, schema_read(reader, pair->value, NULL));
    else
        EACH (const YamlNode, item, node->items)
            json_array_append_new(value, read_anything(reader, item));
    return value;
}

/* The path from `schema` down to a key of this name, for one that stands at the wrong level. */
static char *find_below(const Schema *schema, const char *name)
{
    for (const Key *key = schema->keys; key && key->name; key++) {
        if (!key->schema || key->schema->parse || key->feature)
            continue;
        g_autofree char *rest =
            find_key(key->schema, name) ? g_strdup(name) : find_below(key->schema, name);
        if (rest)
            return g_strconcat(key->name, ".", rest, NULL);
    }
    return NULL;
}

static void report_unknown_key(const Reader *reader, const YamlNode *name, const Schema *schema)
{
    Guess guess = {.written = name->text};
    for (const Key *key = schema->keys; key->name; key++)
        guess_consider(&guess, key->name);
    g_autofree char *below = find_below(schema, name->text);
    guess.best = below ?: guess.best;
    g_autofree char *hint = guess_hint(&guess);
    diagnose(reader->diagnostics, reader->lenient && !*hint ? SEVERITY_WARNING : SEVERITY_ERROR,
             name->position, NULL, "unknown key \"%s\" in %s%s", name->text, reader->key, hint);
}

static json_t *read_member(const Reader *reader, const YamlPair *pair, const Schema *schema)
{
    const char *name = pair->key->text;
    const Key *key = find_key(schema, name);
    if (schema->keys && !key && !g_str_has_prefix(name, "x-")) {
        report_unknown_key(reader, pair->key, schema);
        return NULL;
    }

    const Reader inner = reader_enter(reader, name);
    json_t *value = schema_read(&inner, pair->value, schema_of_member(schema, name));
    if (!value && schema->entry)
        value = json_object();
    /* A block starts at its key, not at its first member. */
    if (json_is_object(value))
        origins_note(reader->origins, value, pair->key->position);
    if (!key || !key->feature || json_is_blank(value) || tag_of(value) != TAG_NONE)
        return value;
    return origins_note(reader->origins, tag_feature(value, key->feature), pair->key->position);
}

static json_t *read_mapping(const Reader *reader, const YamlNode *node, const Schema *schema)
{
    json_t *object = json_object();
    EACH (const YamlPair, pair, node->items)
        json_object_set_new(object, pair->key->text, read_member(reader, pair, schema));
    if (!schema->required || json_object_get(object, schema->required))
        return object;
    diagnose_error(reader->diagnostics, node->position, "this entry of %s needs \"%s\"",
                   reader->key, schema->required);
    json_decref(object);
    return NULL;
}

static void add_items(const Reader *reader, json_t *list, const YamlNode *node,
                      const Schema *schema)
{
    if (node->tag == YAML_RESET)
        return;
    if (yaml_is_null(node)) {
        diagnose_error(reader->diagnostics, node->position, "%s has an empty entry", reader->key);
        return;
    }
    json_auto_t *value = tags_strip(schema_read(reader, node, schema), NULL);
    if (json_is_array(value))
        json_array_extend(list, value);
    else if (value && !json_is_null(value))
        json_array_append(list, value);
}

static json_t *read_list(const Reader *reader, const YamlNode *node, const Schema *schema)
{
    json_t *list = json_array();
    if (node->kind == YAML_SCALAR)
        add_items(reader, list, node, schema->item);
    EACH (const YamlNode, item, node->items)
        add_items(reader, list, item, schema->item);
    return list;
}

/* It cannot be wrong. It is parsed only if the result still shows that it is unread. */
static json_t *read_unread(const Reader *reader, const char *text, Position position,
                           const Schema *schema)
{
    g_autoptr(Diagnostics) ignored = diagnostics_new();
    Reader quiet = *reader;
    quiet.diagnostics = ignored;
    json_auto_t *value = schema->parse(&quiet, text, position, schema);
    return value_is_unread(value) ? json_incref(value) : json_string(text);
}

static json_t *read_scalar(const Reader *reader, const YamlNode *node, const Schema *schema)
{
    g_autofree char *text = scalar_text(reader, node);
    if (reader->variables && reader->variables->has_unread && text_is_unread(text))
        return read_unread(reader, text, node->position, schema);
    return text ? schema->parse(reader, text, node->position, schema) : NULL;
}

json_t *schema_read_plainly(const Reader *reader, const YamlNode *node, const Schema *schema)
{
    if (node->kind == YAML_SCALAR && schema->parse)
        return read_scalar(reader, node, schema);
    if (node->kind == YAML_MAPPING && (schema->keys || schema->entry))
        return read_mapping(reader, node, schema);
    if (node->kind != YAML_MAPPING && schema->item)
        return read_list(reader, node, schema);

    /* "- A: b" in a list of text is a common mistake. */
    bool stray_colon = node->kind == YAML_MAPPING && node->items->len == 1 && schema->parse;
    diagnose_error(reader->diagnostics, node->position, "%s takes %s, not %s%s", reader->key,
                   schema->expects
                       ?: schema->item ? "a list"
                                       : "a mapping",
                   yaml_kind_name(node),
                   stray_colon ? "; text that holds \": \" needs quotes" : "");
    return NULL;
}

static void add_defaults(json_t *object, const Schema *schema)
{
    json_auto_t *defaults = json_loads(schema->defaults, 0, NULL);
    json_object_update_missing(object, defaults);
}

json_t *schema_read(const Reader *reader, const YamlNode *node, const Schema *schema)
{
    if (reader->deferred && (!schema || node->kind == YAML_SCALAR))
        return deferred_read(reader, node, schema);
    if (node->tag == YAML_RESET)
        return tag_new(TAG_RESET, NULL);
    if (schema && yaml_is_null(node))
        return schema->replaced_whole || node->tag ? tag_new(TAG_RESET, NULL) : NULL;

    json_t *value = !schema        ? read_anything(reader, node)
                    : schema->read ? schema->read(reader, node, schema)
                                   : schema_read_plainly(reader, node, schema);
    if (!value)
        return json_null();
    if (schema && schema->defaults && json_is_object(value))
        add_defaults(value, schema);
    origins_note(reader->origins, value, node->position);
    return node->tag == YAML_OVERRIDE ? tag_new(TAG_OVERRIDE, value) : value;
}
