#include "base/bytes.h"
#include "planning.h"
#include "report/text.h"
#include "swarm/plan/history/restore.h"
#include "swarm/stack/revisions.h"

/* The sample, with the input as the stack's newest record. */
static Snapshot *snapshot_with_record(GBytes *input)
{
    g_autoptr(GBytes) packed = bytes_compress(input);
    g_autofree char *data = bytes_to_base64(packed);
    json_t *spec = bookkeeping_spec("shop", "r9");
    spec_set_label(spec, LABEL_REVISION, "9");
    spec_set_label(spec, LABEL_PART, "1/1");
    json_put(spec, "Data", json_string(data));
    json_auto_t *list = json_pack("[{ssso}]", "ID", "record", "Spec", spec);
    Snapshot *snapshot = sample_snapshot();
    snapshot_add(snapshot, KIND_CONFIG, list);
    return snapshot;
}

void fuzz(GBytes *input, Diagnostics *diagnostics)
{
    g_autoptr(Snapshot) snapshot = snapshot_with_record(input);
    json_decref(stack_history(snapshot, "shop", diagnostics));
    g_autoptr(Report) report = NULL;
    json_decref(stack_revision(snapshot, "shop", 9, true, &report, NULL));
    g_autoptr(GString) text = g_string_new(NULL);
    if (report)
        report_write_changes(&(StyledText){text}, report);

    RestorePoint point = g_bytes_get_size(input) % 2 ? RESTORE_REVISION : RESTORE_BEFORE;
    g_autofree char *cause = NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(Desired) desired =
        restore_from_history(snapshot, "shop", &(Restore){point, 9}, &cause, diagnostics, &error);
    g_assert_true(!desired != !error);
    if (desired)
        plan_free(plan_and_describe(desired, g_steal_pointer(&snapshot)));
}
