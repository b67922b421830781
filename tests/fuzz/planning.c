#include "planning.h"

#include "base/text.h"
#include "report/json.h"
#include "report/text.h"
#include "swarm/spec/snapshot_file.h"
#include "swarm/stack/group.h"

Snapshot *sample_snapshot(void)
{
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    Snapshot *snapshot = snapshot_read(FROZEN("snapshot-1.json"), diagnostics);
    g_assert_nonnull(snapshot);
    return snapshot;
}

LoadedStack *load_stack(const char *path, Diagnostics *diagnostics)
{
    const ComposeInput input = {"shop", (char *const *)WORDS(path),
                                .environment = (char *const *)WORDS("PASSWORD=word", "EMPTY=")};
    return swarm_load(&input, diagnostics);
}

Plan *plan_and_describe(const Desired *desired, Snapshot *snapshot)
{
    g_autoptr(StackGroup) group = group_new(NULL, NULL, &(StackOptions){.plan.prune = true}, NULL);
    group_add(group, desired);
    g_autoptr(GPtrArray) plans = group_plan_offline(group, snapshot, NULL);
    Plan *plan = g_ptr_array_steal_index(plans, 0);
    g_autoptr(Report) report = plan_report(plan, DETAIL_VALUES | DETAIL_DIFFS);
    json_auto_t *described = report_to_json(report, json_array());
    g_assert_cmpuint(json_array_size(json_at(described, "changes")), ==, plan->changes->len);
    g_autoptr(GString) text = g_string_new(NULL);
    report_write_changes(&(StyledText){text}, report);
    g_assert_true(!text->len == !plan->changes->len);
    return plan;
}
