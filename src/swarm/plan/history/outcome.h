/* How each revision ended, and which ones undo each other. Rollbacks and expiry both use this. */
#pragma once

#include "swarm/plan/history/history.h"

/* A record's cause is one of these and a number, if it is of a rollback. They are stored data. */
#define CAUSE_BEFORE "rollback to before revision "
#define CAUSE_REVISION "rollback to revision "

typedef enum {
    VERDICT_GOOD,
    VERDICT_FAILED, /* also if Swarm paused it or rolled it back when berth was not watching */
    VERDICT_UNFINISHED,
    VERDICT_TAKES_BACK, /* it only undid revisions that were not good */
} Verdict;

Verdict verdict_of(const History *history, Revision *revision);

/*
 * The newest revision up to `*number`, except those that were undone and those that undid them.
 * `*number` is lowered past these, so the result has a lower one only if records have expired.
 */
Revision *verdict_last_in_effect(const History *history, int64_t *number);

/* The first revision that a new one with this cause would cancel, or 0. `cause` may be NULL. */
int64_t verdict_cancels_from(const History *history, const char *cause);

/* For a new record: the numbers of the failed revisions whose label says that they were applied. */
json_t *verdict_late_failures(const History *history);
