#include "template/vars.h"

#include "base/each.h"
#include "base/file.h"
#include "document/yaml_scalar.h"

static json_t *json_from_yaml(const YamlNode *node)
{
    if (node->kind == YAML_SCALAR)
        return (node->plain ? yaml_plain_value(node->text) : NULL) ?: json_string(node->text);
    json_t *value = node->kind == YAML_MAPPING ? json_object() : json_array();
    if (node->kind == YAML_MAPPING)
        EACH (const YamlPair, pair, node->items)
            json_object_set_new(value, pair->key->text, json_from_yaml(pair->value));
    else
        EACH (const YamlNode, item, node->items)
            json_array_append_new(value, json_from_yaml(item));
    return value;
}

void vars_check_numbers(const YamlNode *node, Diagnostics *diagnostics)
{
    if (node->kind == YAML_MAPPING)
        EACH (const YamlPair, pair, node->items)
            vars_check_numbers(pair->value, diagnostics);
    else
        EACH (const YamlNode, item, node->items)
            vars_check_numbers(item, diagnostics);

    json_auto_t *value = node->plain ? yaml_plain_value(node->text) : NULL;
    if (json_is_number(value) &&
        !g_regex_match_simple("^-?(0|[1-9][0-9]*)(\\.[0-9]*[1-9])?$", node->text, 0, 0))
        diagnose_warning(diagnostics, node->position,
                         "this is a number, so a template spells it in its own way, as 1.1 for "
                         "1.10; put it in quotes to keep its spelling");
}

static void add_yaml(json_t *vars, const char *text, const char *name, Diagnostics *diagnostics)
{
    g_autoptr(YamlTree) tree = yaml_tree_parse(text, name, diagnostics);
    EACH (const YamlNode, root, tree ? tree->documents : NULL) {
        if (root->kind != YAML_MAPPING && !yaml_is_null(root))
            diagnose_error(diagnostics, root->position,
                           "variables are a mapping of \"name: value\", and this is %s",
                           yaml_kind_name(root));
        vars_check_numbers(root, diagnostics);
        json_object_update_new(vars, json_from_yaml(root));
    }
}

/* jansson's own message quotes the text, which may be a password. */
static void report_json_error(const json_error_t *error, const char *text, const char *name,
                              Diagnostics *diagnostics)
{
    static const struct {
        const char *before, *cause; /* a pattern for the text up to the fault */
    } mistakes[] = {
        {"^\\s*$", "the file is empty; for no variables, write {}"},
        {"^\\s*`$", "remove the Markdown fence"},
        {"(^|\\s)[/#]$", "JSON has no comments; YAML does"},
        {",\\s*[]}]$", "remove the comma before this"},
        {"'$", "strings take double quotes"},
        {"[\\s:,[]-?[A-Za-z]+$", "a word other than true, false and null needs quotes"},
        {"\\\\u0000[^\"]*\"$", "text cannot hold a NUL character"},
    };
    g_autofree char *before = g_strndup(text, (size_t)error->position);
    const char *near = strstr(error->text, " near ") ?: strchr(error->text, '\0');
    g_autofree char *general = g_strndup(error->text, (size_t)(near - error->text));
    const char *cause = NULL;
    for (size_t i = 0; !cause && i < G_N_ELEMENTS(mistakes); i++)
        if (g_regex_match_simple(mistakes[i].before, before, G_REGEX_RAW, 0))
            cause = mistakes[i].cause;
    diagnose_error(diagnostics, position_in_text(name, text, (size_t)MAX(error->position - 1, 0)),
                   "invalid JSON: %s", cause ?: general);
}

/* JSON is nearly YAML, but for its surrogate pairs and tabs. */
static void add_file(json_t *vars, const char *path, Diagnostics *diagnostics)
{
    g_autofree char *text = file_read_text(path, NOWHERE, diagnostics);
    g_autofree char *name = file_display_name(path);
    if (!text)
        return;
    json_error_t error;
    json_auto_t *json = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    if (json_is_object(json)) {
        json_object_update(vars, json);
    } else if (!json && g_str_has_suffix(path, ".json")) {
        /* Read as YAML, a comment or a missing comma would become part of a name or a value. */
        report_json_error(&error, text, name, diagnostics);
    } else {
        add_yaml(vars, text, name, diagnostics);
    }
}

json_t *vars_load(char *const *files, char *const *assignments, Diagnostics *diagnostics)
{
    json_t *vars = json_object();
    for (; files && *files; files++)
        add_file(vars, *files, diagnostics);
    for (size_t i = 0; assignments && assignments[i]; i++) {
        const char *text = assignments[i], *equals = strchr(text, '=');
        if (!equals || equals == text ||
            json_object_setn_new(vars, text, (size_t)(equals - text), json_string(equals + 1)) !=
                0) {
            g_autofree char *number = g_strdup_printf("%zu", i + 1);
            diagnose_as(diagnostics, SEVERITY_ERROR,
                        DIAGNOSIS(PROBLEM_INVALID_INPUT, REMEDY_CHECK_VARIABLE_OPTION, number),
                        NOWHERE, NULL, "variable number %s is not NAME=VALUE in UTF-8", number);
        }
    }
    return vars;
}
