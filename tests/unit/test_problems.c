/* Codes and remedies: what errors keep, how they are spelled, and what the manual lists. */
#include "base/diagnostics.h"
#include "base/json.h"
#include "docker/errors.h"

static RemedyTexts remedies = {[REMEDY_SKIP_JOB] = "%m; skip %a"};

static void test_the_manual_lists_each_code(void)
{
    g_autofree char *page = NULL;
    g_assert_true(g_file_get_contents(PROBLEMS_PAGE, &page, NULL, NULL));
    g_auto(GStrv) rows = g_strsplit(page, "\n| `", -1);
    g_assert_cmpuint(g_strv_length(rows) - 1, ==, PROBLEM_CODES);
    for (ProblemCode code = 0; code < PROBLEM_CODES; code++) {
        g_autofree char *row = g_strdup_printf("\n| `%s` |", problem_code_name(code));
        g_assert_nonnull(strstr(page, row));
    }
}

static void test_an_error_keeps_its_code_and_remedy(void)
{
    g_autoptr(GError) cause = NULL, error = NULL;
    fail_as(&cause, ERROR_REFUSED, DIAGNOSIS(PROBLEM_LOCKED, REMEDY_SKIP_JOB, "seed"), "no");
    error_set_causes(cause, CAUSE_QUORUM);
    fail_from(&error, cause, "it said %s", cause->message);
    g_clear_error(&cause);
    g_prefix_error(&error, "again, ");
    g_assert_true(engine_error_has(error, CAUSE_QUORUM | CAUSE_ELECTION));
    g_assert_false(engine_error_has(error, CAUSE_ELECTION));

    g_autoptr(Diagnostics) found = diagnostics_new(), copies = diagnostics_new();
    diagnose_failure(found, NOWHERE, error);
    diagnostics_add_all(copies, found);
    json_auto_t *list = diagnostics_to_json(copies, remedies);
    g_assert_cmpstr(json_text(json_array_get(list, 0), "code"), ==, "locked");
    g_assert_cmpstr(json_text(json_array_get(list, 0), "message"), ==,
                    "again, it said no; skip seed");
}

static void test_a_plain_error_has_the_code_of_its_kind(void)
{
    g_autoptr(GError) error = NULL;
    fail(&error, ERROR_TIMED_OUT, "late");
    g_assert_cmpint(error_diagnosis(error).code, ==, PROBLEM_TIMEOUT);
    g_autofree char *text = error_text(error, remedies);
    g_assert_cmpstr(text, ==, "late");
}

static void test_spelling_leaves_the_message_alone(void)
{
    g_autofree char *plain = remedy_apply("%m, or %a", "100%a", "%m");
    g_assert_cmpstr(plain, ==, "100%a, or %m");
    g_autofree char *words = remedy_apply("restart%{ --only } %z", "", "a b shop");
    g_assert_cmpstr(words, ==, "restart --only a --only b shop");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/problems/manual", test_the_manual_lists_each_code);
    g_test_add_func("/problems/kept", test_an_error_keeps_its_code_and_remedy);
    g_test_add_func("/problems/plain", test_a_plain_error_has_the_code_of_its_kind);
    g_test_add_func("/problems/spelling", test_spelling_leaves_the_message_alone);
    return g_test_run();
}
