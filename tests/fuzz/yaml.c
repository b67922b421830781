#include "base/each.h"
#include "document/yaml_emit.h"
#include "document/yaml_scalar.h"
#include "fuzz.h"

static json_t *to_json(const YamlNode *node)
{
    if (node->kind == YAML_SCALAR)
        return (node->plain ? yaml_plain_value(node->text) : NULL) ?: json_string(node->text);
    json_t *value = node->kind == YAML_MAPPING ? json_object() : json_array();
    if (node->kind == YAML_MAPPING) {
        EACH (const YamlPair, pair, node->items)
            json_object_set_new(value, pair->key->text, to_json(pair->value));
    } else {
        EACH (const YamlNode, item, node->items)
            json_array_append_new(value, to_json(item));
    }
    return value;
}

static char *rewrite(const char *text, Diagnostics *diagnostics)
{
    g_autoptr(YamlTree) tree = yaml_tree_parse(text, "input", diagnostics);
    if (diagnostics->errors || !tree->documents->len)
        return NULL;
    json_auto_t *value = to_json(tree->documents->pdata[0]);
    return yaml_format(value);
}

/* What berth writes, it reads back the same. */
void fuzz(GBytes *input, Diagnostics *diagnostics)
{
    g_autofree char *text = fuzz_text(input, diagnostics);
    g_autofree char *once = text ? rewrite(text, diagnostics) : NULL;
    g_autofree char *twice = once ? rewrite(once, diagnostics) : NULL;
    g_assert_cmpstr(once, ==, twice);
}
