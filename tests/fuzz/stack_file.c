#include "base/each.h"
#include "document/yaml_emit.h"
#include "document/yaml_tree.h"
#include "planning.h"

/* A generated file must not have berth read outside the directory that it lies in. */
static bool reaches_out(const YamlNode *node, bool is_path)
{
    if (node->kind == YAML_SCALAR)
        return is_path && (strpbrk(node->text, "/~$-") || strstr(node->text, ".."));
    EACH (const void, item, node->items) {
        const YamlPair *pair = node->kind == YAML_MAPPING ? item : NULL;
        const char *key = pair ? pair->key->text : "";
        bool names_file =
            strchr(key, '$') || g_str_has_suffix(key, "file") || g_str_equal(key, "include");
        if (reaches_out(pair ? pair->value : item, is_path || names_file))
            return true;
    }
    return false;
}

void fuzz(GBytes *input, Diagnostics *diagnostics)
{
    g_autofree char *text = fuzz_text(input, diagnostics);
    g_autoptr(YamlTree) tree = text ? yaml_tree_parse(text, "input", diagnostics) : NULL;
    EACH (const YamlNode, document, tree ? tree->documents : NULL)
        if (reaches_out(document, false))
            return;

    g_autoptr(LoadedStack) project = load_stack(fuzz_file(input), diagnostics);
    g_assert_true(project || diagnostics->errors);
    if (!project)
        return;
    json_auto_t *file = loaded_stack_export(project);
    g_free(yaml_format(file));
    plan_free(plan_and_describe(project->desired, sample_snapshot()));
}
