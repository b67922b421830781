#include "document/yaml_tree.h"

#include "base/each.h"
#include "base/file.h"
#include "base/text.h"

#include <yaml.h>

enum { SMALLEST_INDEXED = 16 };

/* The size of a node with every alias in it expanded. */
typedef struct {
    size_t nodes, bytes;
    unsigned depth;
} Extent;

typedef struct {
    const YamlNode *node;
    Extent extent;
} Anchor;

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text, *file;
    YamlTree *tree;
    GHashTable *anchors;
    Extent total;      /* `depth` is the deepest level reached within the node being built */
    Severity severity; /* of a repeated key or an unknown tag */
    Diagnostics *diagnostics;
} Builder;

static Position at_mark(const Builder *builder, yaml_mark_t mark)
{
    return (Position){builder->file, (unsigned)mark.line + 1, (unsigned)mark.column + 1};
}

static const char *syntax_advice(const Builder *builder)
{
    static const struct {
        const char *problem, *advice;
    } advice[] = {
        {"mapping values are not allowed", "check the indentation, and quote text that has \": \""},
        {"did not find expected key", "check the indentation and the quotes"},
        {"did not find expected '-'", "check the indentation"},
        {"could not find expected ':'", "a key needs a colon and a space after it"},
        {"unexpected end of stream", "a quote is not closed"},
        {"unknown escape character", "use single quotes, or double the backslash"},
        {"cannot start any token", "put the value in quotes"},
    };
    const yaml_parser_t *parser = &builder->parser;
    const char *found = g_utf8_offset_to_pointer(builder->text, (glong)parser->problem_mark.index);
    if (*found == '\t')
        return "indent with spaces, not tabs";
    if (g_str_has_prefix(found, "```"))
        return "remove the Markdown fence";
    /* It looks like a space, and the error that it causes may show only lines later. */
    if (g_strstr_len(builder->text, found - builder->text, "\u00a0"))
        return "the file has no-break spaces up to here; replace them with plain ones";
    for (size_t i = 0; i < G_N_ELEMENTS(advice); i++)
        if (strstr(parser->problem, advice[i].problem))
            return advice[i].advice;
    return NULL;
}

static void report_syntax_error(const Builder *builder)
{
    const yaml_parser_t *parser = &builder->parser;
    if (parser->error == YAML_READER_ERROR || !parser->problem) {
        diagnose_error(builder->diagnostics,
                       position_in_text(builder->file, builder->text, parser->problem_offset),
                       "invalid YAML: %s", parser->problem ?: "out of memory");
        return;
    }
    g_autoptr(GString) message = g_string_new(parser->problem);
    if (parser->context && parser->context_mark.line != parser->problem_mark.line)
        g_string_append_printf(message, " %s that starts on line %zu", parser->context,
                               parser->context_mark.line + 1);
    const char *advice = syntax_advice(builder);
    diagnose_error(builder->diagnostics, at_mark(builder, parser->problem_mark),
                   "invalid YAML: %s%s%s", message->str, advice ? "; " : "", advice ?: "");
}

static bool advance(Builder *builder)
{
    yaml_event_delete(&builder->event);
    if (yaml_parser_parse(&builder->parser, &builder->event))
        return true;
    report_syntax_error(builder);
    return false;
}

static bool count_against_limits(Builder *builder, Extent extent, unsigned depth)
{
    Extent *total = &builder->total;
    total->nodes += extent.nodes;
    total->bytes += extent.bytes;
    total->depth = MAX(total->depth, depth + extent.depth);

    Position position = at_mark(builder, builder->event.start_mark);
    if (total->depth > YAML_DEPTH_LIMIT)
        diagnose_error(builder->diagnostics, position, "nested deeper than the limit of %d levels",
                       YAML_DEPTH_LIMIT);
    else if (total->nodes > YAML_NODE_LIMIT || total->bytes > (size_t)YAML_TEXT_LIMIT)
        diagnose_error(
            builder->diagnostics, position,
            "with its aliases expanded, the file passes the limit of %d values or %d MiB",
            YAML_NODE_LIMIT, YAML_TEXT_LIMIT >> 20);
    else
        return true;
    return false;
}

static void node_free(void *data)
{
    YamlNode *node = data;
    if (node->items)
        g_ptr_array_unref(node->items);
    if (node->index)
        g_hash_table_unref(node->index);
    g_free(node);
}

static YamlNode *node_new(Builder *builder, YamlKind kind, const yaml_char_t *tag_bytes)
{
    YamlNode *node = g_new0(YamlNode, 1);
    node->kind = kind;
    node->position = at_mark(builder, builder->event.start_mark);
    if (kind != YAML_SCALAR)
        node->items = g_ptr_array_new_with_free_func(kind == YAML_MAPPING ? g_free : NULL);
    g_ptr_array_add(builder->tree->nodes, node);

    const char *tag = (const char *)tag_bytes ?: "!";
    if (g_str_equal(tag, "!reset"))
        node->tag = YAML_RESET;
    else if (g_str_equal(tag, "!override"))
        node->tag = YAML_OVERRIDE;
    else if (g_str_equal(tag, "tag:yaml.org,2002:binary"))
        diagnose_warning(builder->diagnostics, node->position,
                         "!!binary is not decoded here, as it is by Docker; write the text itself");
    else if (!g_str_equal(tag, "!") && !g_str_has_prefix(tag, "tag:yaml.org,2002:"))
        diagnose(builder->diagnostics, builder->severity, node->position, NULL,
                 "unknown tag; the tags are !reset and !override, and text that starts "
                 "with \"!\" needs quotes");
    return node;
}

static const YamlNode *build(Builder *builder, unsigned depth);

static const YamlNode *build_scalar(Builder *builder)
{
    const char *text = (const char *)builder->event.data.scalar.value;
    const yaml_char_t *tag = builder->event.data.scalar.tag;
    YamlNode *node = node_new(builder, YAML_SCALAR, tag);
    node->text = g_string_chunk_insert(builder->tree->texts, text);
    node->plain =
        builder->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE
            ? g_strcmp0((const char *)tag, YAML_STR_TAG) != 0
            : g_strv_contains(WORDS(YAML_INT_TAG, YAML_FLOAT_TAG), (const char *)tag ?: "");
    if (strlen(text) != builder->event.data.scalar.length)
        diagnose_error(builder->diagnostics, node->position, "text cannot hold a NUL character");
    return node;
}

static const YamlNode *build_sequence(Builder *builder, unsigned depth)
{
    YamlNode *node = node_new(builder, YAML_SEQUENCE, builder->event.data.sequence_start.tag);
    while (advance(builder)) {
        if (builder->event.type == YAML_SEQUENCE_END_EVENT)
            return node;
        const YamlNode *item = build(builder, depth + 1);
        if (!item)
            break;
        g_ptr_array_add(node->items, (void *)item);
    }
    return NULL;
}

static YamlPair *find_pair(const YamlNode *mapping, const char *key)
{
    if (mapping->index)
        return g_hash_table_lookup(mapping->index, key);
    EACH (YamlPair, pair, mapping->items)
        if (g_str_equal(pair->key->text, key))
            return pair;
    return NULL;
}

static void add_pair(YamlNode *mapping, YamlPair pair)
{
    GPtrArray *pairs = mapping->items;
    g_ptr_array_add(pairs, g_memdup2(&pair, sizeof pair));
    if (pairs->len == SMALLEST_INDEXED)
        mapping->index = g_hash_table_new(g_str_hash, g_str_equal);
    while (mapping->index && g_hash_table_size(mapping->index) < pairs->len) {
        YamlPair *next = pairs->pdata[g_hash_table_size(mapping->index)];
        g_hash_table_insert(mapping->index, (void *)next->key->text, next);
    }
}

/* One `<<` of a mapping. */
typedef struct {
    YamlNode *mapping;
    GHashTable *givers; /* for each YamlPair that was merged in, the YamlPair of its `<<` */
    const YamlPair *pair;
} Merge;

static void merge_pair(Builder *builder, const Merge *merge, const YamlPair *pair)
{
    YamlPair *winner = find_pair(merge->mapping, pair->key->text);
    const YamlPair *giver = g_hash_table_lookup(merge->givers, winner);
    if (!winner) {
        add_pair(merge->mapping, *pair);
        g_hash_table_insert(merge->givers, find_pair(merge->mapping, pair->key->text),
                            (void *)merge->pair);
    } else if (!giver) {
        winner->merged_later |=
            position_compare(winner->key->position, merge->pair->key->position) < 0;
    } else if (giver != merge->pair && winner->value != pair->value) {
        diagnose_warning(builder->diagnostics, giver->key->position,
                         "\"<<\" is given twice, and this one wins for \"%s\"; write one \"<<\" "
                         "with a list, in which the first wins",
                         pair->key->text);
    }
}

static void merge_node(Builder *builder, const Merge *merge, const YamlNode *source)
{
    if (source->kind == YAML_SEQUENCE) {
        EACH (const YamlNode, item, source->items)
            merge_node(builder, merge, item);
    } else if (source->kind == YAML_MAPPING) {
        EACH (const YamlPair, pair, source->items)
            merge_pair(builder, merge, pair);
    } else {
        diagnose_error(builder->diagnostics, source->position,
                       "\"<<\" merges mappings, and this is not one");
    }
}

/*
 * A mapping's own keys win wherever they stand. YAML has no repeated `<<`, but the parser of
 * Docker before 28 takes it, and lets the last win.
 */
static void merge_all(Builder *builder, YamlNode *mapping, const GPtrArray *merges)
{
    g_autoptr(GHashTable) givers = merges->len ? g_hash_table_new(NULL, NULL) : NULL;
    for (guint i = merges->len; i-- > 0;) {
        const Merge merge = {mapping, givers, merges->pdata[i]};
        merge_node(builder, &merge, merge.pair->value);
    }
}

static void add_own_pair(Builder *builder, YamlNode *mapping, YamlPair pair)
{
    if (pair.key->kind != YAML_SCALAR) {
        diagnose_error(builder->diagnostics, pair.key->position,
                       "a key must be text; a value that starts with \"{{\" needs quotes");
        return;
    }
    const YamlPair *earlier = find_pair(mapping, pair.key->text);
    if (earlier)
        diagnose(builder->diagnostics, builder->severity, pair.key->position, NULL,
                 "\"%s\" is given twice; the first is on line %u, and programs that allow "
                 "this use only the last",
                 pair.key->text, earlier->key->position.line);
    else
        add_pair(mapping, pair);
}

/* Nothing reads an extension at the top of a file, except by way of an anchor in it. */
static const YamlNode *build_value(Builder *builder, const YamlNode *key, unsigned depth)
{
    Severity outer = builder->severity;
    if (depth == 1 && key->text && g_str_has_prefix(key->text, "x-") &&
        !g_str_equal(key->text, "x-berth"))
        builder->severity = SEVERITY_WARNING;
    const YamlNode *value = build(builder, depth);
    builder->severity = outer;
    return value;
}

static const YamlNode *build_mapping(Builder *builder, unsigned depth)
{
    YamlNode *node = node_new(builder, YAML_MAPPING, builder->event.data.mapping_start.tag);
    g_autoptr(GPtrArray) merges = g_ptr_array_new_with_free_func(g_free);
    while (advance(builder)) {
        if (builder->event.type == YAML_MAPPING_END_EVENT) {
            merge_all(builder, node, merges);
            return node;
        }
        YamlPair pair = {.key = build(builder, depth + 1)};
        pair.value =
            pair.key && advance(builder) ? build_value(builder, pair.key, depth + 1) : NULL;
        if (!pair.value)
            break;
        if (pair.key->plain && g_str_equal(pair.key->text, "<<"))
            g_ptr_array_add(merges, g_memdup2(&pair, sizeof pair));
        else
            add_own_pair(builder, node, pair);
    }
    return NULL;
}

static const YamlNode *follow_alias(Builder *builder, unsigned depth)
{
    const char *name = (const char *)builder->event.data.alias.anchor;
    const Anchor *anchor = g_hash_table_lookup(builder->anchors, name);
    if (!anchor) {
        diagnose_error(builder->diagnostics, at_mark(builder, builder->event.start_mark),
                       "no anchor of this name is complete before this alias; text that starts "
                       "with \"*\" needs quotes");
        return NULL;
    }
    return count_against_limits(builder, anchor->extent, depth) ? anchor->node : NULL;
}

/* Builds the node that starts at the current event, and stops on its last event. */
static const YamlNode *build(Builder *builder, unsigned depth)
{
    const yaml_event_t *event = &builder->event;
    if (event->type == YAML_ALIAS_EVENT)
        return follow_alias(builder, depth);

    bool scalar = event->type == YAML_SCALAR_EVENT;
    bool sequence = event->type == YAML_SEQUENCE_START_EVENT;
    g_autofree char *name = g_strdup((const char *)(scalar     ? event->data.scalar.anchor
                                                    : sequence ? event->data.sequence_start.anchor
                                                               : event->data.mapping_start.anchor));
    Extent before = builder->total;
    builder->total.depth = 0;
    if (!count_against_limits(builder, (Extent){1, scalar ? event->data.scalar.length : 0, 1},
                              depth))
        return NULL;

    Severity outer = builder->severity;
    builder->severity = name ? SEVERITY_ERROR : outer;
    const YamlNode *node = scalar     ? build_scalar(builder)
                           : sequence ? build_sequence(builder, depth)
                                      : build_mapping(builder, depth);
    builder->severity = outer;
    Extent after = builder->total;
    builder->total.depth = MAX(before.depth, after.depth);
    if (node && name) {
        Anchor anchor = {
            node, {after.nodes - before.nodes, after.bytes - before.bytes, after.depth - depth}};
        g_hash_table_insert(builder->anchors, g_steal_pointer(&name),
                            g_memdup2(&anchor, sizeof anchor));
    }
    return node;
}

static bool build_documents(Builder *builder)
{
    while (advance(builder)) {
        if (builder->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (builder->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const YamlNode *root = advance(builder) ? build(builder, 0) : NULL;
        if (!root)
            break;
        g_ptr_array_add(builder->tree->documents, (void *)root);
    }
    return false;
}

YamlTree *yaml_tree_parse(const char *text, const char *name, Diagnostics *diagnostics)
{
    g_autoptr(YamlTree) tree = g_new(YamlTree, 1);
    tree->documents = g_ptr_array_new();
    tree->nodes = g_ptr_array_new_with_free_func(node_free);
    tree->texts = g_string_chunk_new(4096);

    g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Builder builder = {.text = text,
                       .file = g_intern_string(name),
                       .tree = tree,
                       .anchors = anchors,
                       .severity = SEVERITY_ERROR,
                       .diagnostics = diagnostics};
    if (!yaml_parser_initialize(&builder.parser))
        g_error("out of memory");
    yaml_parser_set_input_string(&builder.parser, (const unsigned char *)text, strlen(text));
    bool built = build_documents(&builder);
    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.parser);
    return built ? g_steal_pointer(&tree) : NULL;
}

YamlTree *yaml_tree_read(const char *path, Position asked_at, Diagnostics *diagnostics)
{
    g_autofree char *text = file_read_text(path, asked_at, diagnostics);
    g_autofree char *name = file_display_name(path);
    return text ? yaml_tree_parse(text, name, diagnostics) : NULL;
}

void yaml_tree_free(YamlTree *tree)
{
    if (!tree)
        return;
    g_ptr_array_unref(tree->documents);
    g_ptr_array_unref(tree->nodes);
    g_string_chunk_free(tree->texts);
    g_free(tree);
}

const YamlNode *yaml_get(const YamlNode *mapping, const char *key)
{
    const YamlPair *pair =
        mapping && mapping->kind == YAML_MAPPING ? find_pair(mapping, key) : NULL;
    return pair ? pair->value : NULL;
}
