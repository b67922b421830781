#include "planning.h"

#include "base/text.h"
#include "swarm/spec/snapshot_file.h"
#include "swarm/stack/rehearse.h"

Snapshot *sample_snapshot(void)
{
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    Snapshot *snapshot = snapshot_read(FROZEN("snapshot-1.json"), diagnostics);
    g_assert_nonnull(snapshot);
    return snapshot;
}

ComposeModel *load_stack(const char *path, Diagnostics *diagnostics)
{
    const ComposeInput input = {"shop", (char *const *)WORDS(path),
                                .environment = (char *const *)WORDS("PASSWORD=word", "EMPTY=")};
    return compose_load(&input, diagnostics);
}

Plan *plan_and_describe(const Desired *desired, Snapshot *snapshot)
{
    Plan *plan = stack_plan_offline(desired, snapshot, &(StackOptions){.plan.prune = true});
    json_auto_t *described = plan_to_json(plan, plan->problems, true);
    g_assert_true(json_is_array(json_at(described, "changes")));
    return plan;
}
