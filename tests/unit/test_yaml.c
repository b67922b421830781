#include "support.h"

#include "base/each.h"
#include "document/yaml_emit.h"
#include "document/yaml_scalar.h"

static void own_keys_win_over_merged_ones_and_earlier_merges_over_later(void)
{
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(YamlTree) tree = yaml_tree_parse("a: &a {x: a, y: a}\n"
                                               "b: &b {y: b, z: b}\n"
                                               "c: {<<: [*a, *b], x: c}\n",
                                               "f", diagnostics);
    const YamlNode *merged = yaml_get(each_item(tree->documents, 0), "c");
    g_assert_cmpstr(yaml_get(merged, "x")->text, ==, "c");
    g_assert_cmpstr(yaml_get(merged, "y")->text, ==, "a");
    assert_text(position_format(yaml_get(merged, "z")->position), "f:2:17");
    assert_diagnosed(diagnostics, "");
}

static void faults_name_their_place(void)
{
    static const struct {
        const char *text, *diagnostic;
    } rows[] = {
        {"a: 1\na: 2", "f:2:1: error: \"a\" is given twice; the first is on line 1"},
        {"é: 1\nb:\n\tc: 1", "f:3:1: error: invalid YAML: found character that cannot start any "
                             "token; indent with spaces, not tabs"},
        {"a: \"open\nb: 1", "that starts on line 1; a quote is not closed"},
        {"a:\u00a0b\nc: d", "the file has no-break spaces"},
        {"a: *nope", "f:1:4: error: no anchor"},
        {"a: &a [*a]", "f:1:8: error: no anchor"},
        {"a: {{.Task.Slot}}", "f:1:5: error: a key must be text"},
        {"a: !rest []", "f:1:4: error: unknown tag"},
        {"<<: 1", "f:1:5: error: \"<<\" merges mappings"},
        {"a: \"x\\0y\"", "f:1:4: error: text cannot hold a NUL"},
        {"a:\n  b: \001", "f:2:6: error: invalid YAML: control characters"},
    };
    ROWS (row, rows) {
        g_autoptr(Diagnostics) diagnostics = diagnostics_new();
        yaml_tree_free(yaml_tree_parse(row->text, "f", diagnostics));
        assert_diagnosed(diagnostics, row->diagnostic);
    }
}

static void assert_refused(const GString *text, const char *diagnostic)
{
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_assert_null(yaml_tree_parse(text->str, "f", diagnostics));
    assert_diagnosed(diagnostics, diagnostic);
}

static void aliases_count_towards_the_limits(void)
{
    g_autoptr(GString) wide = g_string_new("a0: &a0 x\n");
    g_autoptr(GString) deep = g_string_new("a0: &a0 x\n");
    for (int i = 0; i < YAML_DEPTH_LIMIT; i++) {
        g_string_append_printf(wide, "a%d: &a%d [*a%d, *a%d]\n", i + 1, i + 1, i, i);
        g_string_append_printf(deep, "a%d: &a%d [*a%d]\n", i + 1, i + 1, i);
    }
    assert_refused(wide, "passes the limit of 2000000 values");
    assert_refused(deep, "nested deeper than the limit of 100 levels");
}

static void plain_scalars_follow_docker(void)
{
    static const struct {
        const char *text, *json;
    } rows[] = {
        {"0440", "288"}, {"0o17", "15"},  {"0x1F", "31"},  {"1_000", "1000"}, {"-3", "-3"},
        {"1.10", "1.1"}, {"1e3", "1e3"},  {"~", "null"},   {"True", "true"},  {"089", "89"},
        {"no", NULL},    {"22:22", NULL}, {"1.2.3", NULL}, {"-", NULL},       {"1e999", NULL},
    };
    ROWS (row, rows) {
        json_auto_t *value = yaml_plain_value(row->text);
        if (row->json)
            assert_json(value, row->json);
        else
            g_assert_null(value);
    }
}

static void text_that_looks_like_something_else_is_quoted(void)
{
    json_auto_t *value = parse_json("['no', '22:22', '010', '', 'a b', 'x\\ny\\n', 1, null, {}]");
    assert_text(
        yaml_format(value),
        "- \"no\"\n- \"22:22\"\n- \"010\"\n- \"\"\n- a b\n- |\n  x\n  y\n- 1\n- null\n- {}\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(own_keys_win_over_merged_ones_and_earlier_merges_over_later);
    ADD_TEST(faults_name_their_place);
    ADD_TEST(aliases_count_towards_the_limits);
    ADD_TEST(plain_scalars_follow_docker);
    ADD_TEST(text_that_looks_like_something_else_is_quoted);
    return g_test_run();
}
