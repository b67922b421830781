#include "support.h"

#include "document/envfile.h"

static Variables *sample_variables(void)
{
    g_auto(GStrv) assignments = g_strsplit("SET=v,EMPTY=,DOLLAR=$SET", ",", -1);
    return variables_new(assignments);
}

static void every_form_of_interpolation(void)
{
    static const struct {
        const char *text, *result, *diagnostic;
    } rows[] = {
        {"$SET ${SET}x $$SET $ $1 $", "v vx $SET $ $1 $", ""},
        {"$DOLLAR", "$SET", ""},
        {"${EMPTY:-d} ${EMPTY-d} ${NONE-d} ${SET:-d}", "d  d v", ""},
        {"${EMPTY:+r} ${EMPTY+r} ${NONE+r} ${SET:+r}", " r  r", ""},
        {"${NONE:-${EMPTY:-${SET}}}", "v", ""},
        {"${SET:-${NONE:?not looked at}}", "v", ""},
        {"${NONE:-a-{{.Task.Slot}}}!", "a-{{.Task.Slot}}!", ""},
        {"${SET:-{{.Task.Slot}}}", "v", ""},
        {"${NONE:-{}", "{", ""},
        {"${SET:?must-set}${EMPTY?must-set}", "v", ""},
        {"a${NONE}b", "ab", "warning: NONE is not set"},
        {"${NONE?give $SET}", NULL, "NONE is required, but not set: give v"},
        {"${EMPTY:?}", NULL, "EMPTY is required, but empty\n"},
        {"${SET", NULL, "is not closed"},
        {"${}", NULL, "is followed by none of"},
        {"${SET:}", NULL, "is followed by none of"},
        {"${SET/a/b}", NULL, "is followed by none of"},
    };
    g_autoptr(Variables) variables = sample_variables();
    ROWS (row, rows) {
        g_autoptr(Diagnostics) diagnostics = diagnostics_new();
        assert_text(interpolate(row->text, &(Scope){variables, .diagnostics = diagnostics}),
                    row->result);
        assert_diagnosed(diagnostics, row->diagnostic);
    }
}

static void nesting_has_a_limit(void)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i <= INTERPOLATION_DEPTH_LIMIT; i++)
        g_string_append_c(g_string_prepend(text, "${A:-"), '}');
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_assert_null(interpolate(text->str, &(Scope){.diagnostics = diagnostics}));
    assert_diagnosed(diagnostics, "nested deeper than the limit of 100");
}

static void env_files_in_each_format(void)
{
    static const struct {
        EnvFormat format;
        const char *text, *value, *diagnostic;
    } rows[] = {
        {ENV_DOTENV, "# note\n\n  export A = b c  # note", "b c", ""},
        {ENV_DOTENV, "A=b#c", "b#c", ""},
        {ENV_DOTENV, "A: b", "b", ""},
        {ENV_DOTENV, "A='$SET \\n \\''", "$SET \\n '", ""},
        {ENV_DOTENV, "A=\"$SET\\n\\$SET \\\"\nz\" # note", "v\n$SET \"\nz", ""},
        {ENV_DOTENV, "B=1\nSET=own\nA=$B$SET", "1v", ""},
        {ENV_DOTENV, "A", NULL, ""},
        {ENV_DOTENV, "B='\n'\nA=\"open", NULL, "f:3:3: error: this quote is not closed"},
        {ENV_DOTENV, "A='b' c", "b", "f:1:7: error: text follows the closing quote"},
        {ENV_DOTENV, "two words\nA=b", "b", "f:1:1: error: this line is not NAME=VALUE"},
        {ENV_RAW, "A='$SET' # c ", "'$SET' # c ", ""},
        {ENV_DOCKER, "A=\"b\"", "\"b\"", "f:1:3: warning: the quotes become part of A"},
        {ENV_DOCKER, "export A=\"b\"", "b", ""},
    };
    g_autoptr(Variables) outer = sample_variables();
    ROWS (row, rows) {
        g_autoptr(Variables) read = variables_new(NULL);
        g_autoptr(Diagnostics) diagnostics = diagnostics_new();
        envfile_parse(row->text, "f", row->format, outer, read, diagnostics);
        g_assert_cmpstr(variables_get(read, "A"), ==, row->value);
        assert_diagnosed(diagnostics, row->diagnostic);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(every_form_of_interpolation);
    ADD_TEST(nesting_has_a_limit);
    ADD_TEST(env_files_in_each_format);
    return g_test_run();
}
