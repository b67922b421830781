/*
 * Cron expressions, and the moments that they stand for in a time zone.
 *
 * When clocks change, a local time that is skipped counts once, at the change, and one that is
 * repeated counts the first time. An expression for every hour just goes on through both.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef enum { CRON_MINUTE, CRON_HOUR, CRON_DAY, CRON_MONTH, CRON_WEEKDAY, CRON_FIELDS } CronField;

typedef struct {
    uint64_t values[CRON_FIELDS]; /* a bit for each; Sunday is 0 */
    bool either_day;              /* both the day and the weekday are given, and one is enough */
} Cron;

/* Five fields, or a word such as "@daily". One that no date matches is refused. */
bool cron_parse(const char *text, Cron *cron, GError **error);

/* "UTC", or a name in this machine's zone database. Never a path, an offset or the local zone. */
GTimeZone *cron_zone(const char *name, GError **error);

/* The first moment later than `after`. Both are Unix seconds. 0 if the calendar ends before. */
int64_t cron_next(const Cron *cron, GTimeZone *zone, int64_t after);

/* The last moment later than `after` and not later than `until`, or 0. */
int64_t cron_last(const Cron *cron, GTimeZone *zone, int64_t after, int64_t until);
