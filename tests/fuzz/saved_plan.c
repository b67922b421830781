#include "swarm/stack/saved_plan.h"
#include "base/text.h"
#include "planning.h"

void fuzz(GBytes *input, Diagnostics *diagnostics)
{
    static LoadedStack *project;
    static Plan *plan;
    project = project ?: load_stack(FROZEN("snapshot-1.yml"), diagnostics);
    plan = plan ?: plan_and_describe(project->desired, sample_snapshot());

    g_autoptr(GError) error = NULL;
    SavedPlan *saved =
        saved_plan_read(fuzz_file(input), (char *const *)WORDS("PASSWORD=word"), &error);
    if (saved)
        saved_plan_configure(saved, &(StackOptions){0});
    g_autoptr(GPtrArray) plans = g_ptr_array_new();
    g_ptr_array_add(plans, plan);
    bool accepted = saved && saved_plan_check(saved, plans, &error);
    g_assert_true(accepted == !error);
    saved_plan_free(saved);
}
