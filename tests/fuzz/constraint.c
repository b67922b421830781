#include "swarm/spec/constraint.h"
#include "planning.h"

void fuzz(GBytes *input, Diagnostics *diagnostics)
{
    static Snapshot *snapshot;
    snapshot = snapshot ?: sample_snapshot();
    g_autofree char *text = fuzz_text(input, diagnostics);
    g_autoptr(Constraint) constraint = text ? constraint_parse(text, NULL) : NULL;
    if (!constraint)
        return;
    g_free(constraint_key_hint(constraint));

    /* The normal spelling means the same. */
    g_autofree char *normal = constraint_normalize(text);
    g_autoptr(Constraint) again = constraint_parse(normal, NULL);
    g_assert_nonnull(again);
    JSON_EACH (node, snapshot->nodes)
        g_assert_true(constraint_admits(again, node) == constraint_admits(constraint, node));
}
