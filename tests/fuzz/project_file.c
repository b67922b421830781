#include "base/each.h"
#include "base/text.h"
#include "compose/names.h"
#include "fuzz.h"
#include "project/project.h"

/* Each stack is chosen once, and after those that it names. No stack file is read. */
static void check_order(const Project *project)
{
    g_autoptr(GPtrArray) chosen = project_chosen(project);
    g_assert_cmpuint(chosen->len, ==, project->stacks->len);
    json_auto_t *awaited = json_object();
    EACH (const ProjectStack, stack, chosen) {
        g_assert_true(stack_name_is_valid(stack->name) && json_array_size(stack->files));
        JSON_EACH (key, stack->after)
            json_object_set(awaited, json_string_value(key), key);
        g_assert_null(json_object_get(awaited, stack->key));
    }
}

void fuzz(GBytes *input, Diagnostics *diagnostics)
{
    const char *path = fuzz_file(input), *environments[] = {NULL, "live"};
    for (size_t i = 0; i < G_N_ELEMENTS(environments); i++) {
        const ProjectInput source = {path, environments[i],
                                     .compose.environment = (char *const *)WORDS("A=one")};
        diagnostics_clear(diagnostics);
        g_autoptr(Project) project = project_open(&source, diagnostics);
        g_assert_true(project || diagnostics->errors);
        if (!diagnostics->errors) {
            g_assert_cmpstr(project->owner.project, !=, "");
            check_order(project);
        }
    }
}
