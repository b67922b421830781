#include "planning.h"
#include "swarm/spec/snapshot_file.h"

void fuzz(GBytes *input, Diagnostics *diagnostics)
{
    Snapshot *snapshot = snapshot_read(fuzz_file(input), diagnostics);
    g_assert_true(!snapshot == (diagnostics->errors > 0));
    if (!snapshot)
        return;
    g_autoptr(LoadedStack) project = load_stack(FROZEN("snapshot-1.yml"), diagnostics);
    plan_free(plan_and_describe(project->desired, snapshot));
}
