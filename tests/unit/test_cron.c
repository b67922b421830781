#include "base/cron.h"

static int64_t moment(const char *text)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    g_assert_nonnull(time);
    return g_date_time_to_unix(time);
}

/* After the first time, the others follow. */
static const struct {
    const char *cron, *zone, *times;
} sequences[] = {
    {"* * * * *", "UTC", "2026-12-31T23:58:59Z 2026-12-31T23:59:00Z 2027-01-01T00:00:00Z"},
    {" 0\t3 * * * ", "Asia/Kathmandu", "2026-01-01T03:00:00+05:45 2026-01-02T03:00:00+05:45"},
    {"*/25 9-10 * * *", "UTC",
     "2026-01-01T09:30:00Z 2026-01-01T09:50:00Z 2026-01-01T10:00:00Z 2026-01-01T10:25:00Z"},
    {"50/5,1-9/7 0 * * ?", "UTC",
     "2026-01-01T00:00:00Z 2026-01-01T00:01:00Z 2026-01-01T00:08:00Z 2026-01-01T00:50:00Z "
     "2026-01-01T00:55:00Z 2026-01-02T00:01:00Z"},
    {"0 0 * FEB sat-Sun", "UTC",
     "2026-01-01T00:00:00Z 2026-02-01T00:00:00Z 2026-02-07T00:00:00Z 2026-02-08T00:00:00Z"},
    {"0 0 * * 7", "UTC", "2026-01-01T00:00:00Z 2026-01-04T00:00:00Z 2026-01-11T00:00:00Z"},
    {"0 0 * * 3/2", "UTC", "2026-01-01T00:00:00Z 2026-01-02T00:00:00Z 2026-01-07T00:00:00Z"},
    {"0 0 13 * fri", "UTC", "2026-01-08T00:00:00Z 2026-01-09T00:00:00Z 2026-01-13T00:00:00Z"},
    {"0 0 31 * *", "UTC", "2026-01-31T00:00:00Z 2026-03-31T00:00:00Z 2026-05-31T00:00:00Z"},
    {"0 0 29 2 *", "UTC", "2096-02-29T00:00:00Z 2104-02-29T00:00:00Z"},
    {"@weekly", "UTC", "2026-01-01T00:00:00Z 2026-01-04T00:00:00Z"},
    {"@monthly", "America/New_York", "2026-03-01T00:00:00-05:00 2026-04-01T00:00:00-04:00"},

    /* Clocks go forward. */
    {"30 2 * * *", "Europe/Berlin",
     "2026-03-28T02:30:00+01:00 2026-03-29T03:00:00+02:00 2026-03-30T02:30:00+02:00"},
    {"0,30 2,3 * * *", "Europe/Berlin",
     "2026-03-29T01:00:00+01:00 2026-03-29T03:00:00+02:00 2026-03-29T03:30:00+02:00"},
    {"30 * * * *", "Europe/Berlin", "2026-03-29T01:30:00+01:00 2026-03-29T03:30:00+02:00"},
    {"@daily", "America/Havana",
     "2026-03-07T00:00:00-05:00 2026-03-08T01:00:00-04:00 2026-03-09T00:00:00-04:00"},
    {"30 * * * sun", "America/Havana", "2026-03-02T00:00:00-05:00 2026-03-08T01:30:00-04:00"},
    {"15 2 * * *", "Australia/Lord_Howe", "2026-10-03T02:15:00+10:30 2026-10-04T02:30:00+11:00"},
    {"0 12 * * *", "Pacific/Apia",
     "2011-12-29T12:00:00-10:00 2011-12-31T00:00:00+14:00 2011-12-31T12:00:00+14:00"},

    /* And back. */
    {"30 2 * * *", "Europe/Berlin",
     "2026-10-24T02:30:00+02:00 2026-10-25T02:30:00+02:00 2026-10-26T02:30:00+01:00"},
    {"30 2 * * *", "Europe/Berlin", "2026-10-25T02:10:00+01:00 2026-10-26T02:30:00+01:00"},
    {"30 * * * *", "Europe/Berlin",
     "2026-10-25T02:00:00+02:00 2026-10-25T02:30:00+02:00 2026-10-25T02:30:00+01:00 "
     "2026-10-25T03:30:00+01:00"},
    {"30 2 * * *", "Europe/Berlin", "2050-10-30T02:30:00+02:00 2050-10-31T02:30:00+01:00"},
};

static void test_sequences(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sequences); i++) {
        g_test_message("%s in %s", sequences[i].cron, sequences[i].zone);
        Cron cron;
        g_assert_true(cron_parse(sequences[i].cron, &cron, NULL));
        g_autoptr(GTimeZone) zone = cron_zone(sequences[i].zone, NULL);
        g_auto(GStrv) times = g_strsplit(sequences[i].times, " ", -1);
        for (char **time = times + 1; *time; time++) {
            int64_t first = moment(times[0]), before = moment(time[-1]), next = moment(*time);
            g_assert_cmpint(cron_next(&cron, zone, before), ==, next);
            g_assert_cmpint(cron_next(&cron, zone, next - 1), ==, next);
            g_assert_cmpint(cron_last(&cron, zone, first, next), ==, next);
            g_assert_cmpint(cron_last(&cron, zone, before, next - 1), ==, 0);
        }
        g_assert_cmpint(cron_next(&cron, zone, INT64_MAX), ==, 0);
    }
}

static void test_refusals(void)
{
    static const char *const cases[][2] = {
        {"", "it has 0 fields"},
        {"0 0 3 * * *", "it has 6 fields"},
        {"60 * * * *", "the minute is from 0 to 59, not \"60\""},
        {"* 1,,2 * * *", "the hour is from 0 to 23, not \"\""},
        {"* * 0 * *", "the day of the month is from 1 to 31"},
        {"* * L * *", "not \"L\""},
        {"* * * mon *", "or a name such as feb"},
        {"* * * * 1-2-3", "not \"2-3\""},
        {"-1 * * * *", "not \"\""},
        {"*/0 * * * *", "a step of the minute is from 1 to 59"},
        {"*/90 * * * *", "not \"90\""},
        {"* 22-2 * * *", "the range 22-2 goes backwards"},
        {"0 0 30,31 feb *", "none of its months"},
        {"@reboot", "is not @hourly"},
        {"@daily 3", "is not @hourly"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(cron_parse(cases[i][0], &(Cron){0}, &error));
        if (!strstr(error->message, cases[i][1]))
            g_error("%s: %s", cases[i][0], error->message);
    }
}

static void test_zones(void)
{
    static const char *const refused[] = {
        "",     "Europe",    "Europe/Berlim", "UTC+2",          "+02:00",
        "Foo5", "localtime", "leapseconds",   "/etc/localtime", "Europe/../UTC",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        g_assert_null(cron_zone(refused[i], NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cron/sequences", test_sequences);
    g_test_add_func("/cron/refusals", test_refusals);
    g_test_add_func("/cron/zones", test_zones);
    return g_test_run();
}
