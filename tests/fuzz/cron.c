#include "base/cron.h"
#include "fuzz.h"

/* The input is an expression, and may have the name of a zone on a second line. */
void fuzz(GBytes *input, Diagnostics *diagnostics)
{
    g_autofree char *text = fuzz_text(input, diagnostics);
    g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", 3);
    Cron cron;
    if (!lines[0] || !cron_parse(lines[0], &cron, NULL))
        return;
    g_autoptr(GTimeZone) zone = cron_zone(lines[1] ?: "", NULL) ?: g_time_zone_new_utc();

    /* An hour before Europe's clocks change in 2026, forward and back. */
    static const int64_t starts[] = {1774742400, 1792886400};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        for (int64_t after = starts[i], count = 0; count < 4; count++) {
            /* There is always a next moment, and it is the same from anywhere before it. */
            int64_t next = cron_next(&cron, zone, after);
            g_assert_cmpint(next, >, after);
            g_assert_cmpint(next % 60, ==, 0);
            g_assert_cmpint(cron_next(&cron, zone, (after + next) / 2), ==, next);
            g_assert_cmpint(cron_next(&cron, zone, next - 1), ==, next);
            after = next;
        }
}
