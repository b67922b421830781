/*
 * Finds crash loops: whether a slot's task has run for longer than those that failed before it.
 *
 * A crash loop can be slow: a task that is killed after an hour, three times, is in one. So
 * what counts is how long the failed tasks lasted, and never how long ago they ended.
 */
#pragma once

#include "swarm/spec/snapshot.h"

/* This many failures of one replica are a crash loop. Fewer may be a wait for a database. */
#define CRASH_LOOP_FAILURES 3

/* A slot's failures in a row. Times are nanoseconds, by the engine's clock. */
typedef struct {
    int64_t count;        /* 0 once its task has completed, or has stayed up for `stay_up` */
    int64_t first_age;    /* since the first of them */
    int64_t last_age;     /* and the last */
    int64_t stay_up;      /* how long its task must stay up */
    int64_t stay_up_left; /* what remains of that */
    json_t *last;         /* the task */
} Failures;

/* Those of the slot that has failed most. `histories` is from a CensusCounts. */
Failures failures_find(const Snapshot *snapshot, const json_t *spec, const json_t *histories);

/* Whether a task has ended by itself, before its work was done. */
bool task_has_crashed(const json_t *task, const json_t *spec);

/* "a task has ended 3 times, first 2m ago and last 5s ago" */
char *failures_describe(const Failures *failures);

/* Nanoseconds from a time of the task's to the snapshot's; -1 if either is not known. */
int64_t task_age(const Snapshot *snapshot, const json_t *task, const char *path);

/* "45s", "12m", "3h" or "9d". */
char *age_format(int64_t nanoseconds);
