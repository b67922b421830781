/* A stack's revision records, as they are found in a snapshot. */
#pragma once

#include "swarm/plan/history/identity.h"

/* This many of the newest revisions are kept, and this many of the newest good ones. */
#define RECORDS_KEPT 10

/* Values of LABEL_OUTCOME. A record without it is of an apply that was stopped, or still runs. */
#define OUTCOME_APPLIED "applied"
#define OUTCOME_FAILED "failed"

typedef struct {
    int64_t number;
    const json_t *head; /* one of its configs; the first, if that is there */
    json_t *parts;
    json_t *record; /* use history_record() */
    enum { PACKED, SUMMARY_READ, ALL_READ } progress;
} Revision;

typedef struct {
    GPtrArray *revisions; /* newest first */
    const Snapshot *snapshot;
    Diagnostics *problems;
    bool grows, next_is_good; /* see history_expect_record() */
} History;

History *history_new(const Snapshot *snapshot, const char *stack, Diagnostics *problems);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

/* Unpacked on first use. NULL for a NULL revision, and, with a warning, for a damaged one. */
const json_t *history_record(const History *history, Revision *revision);

/* The same, but quickly, as it may lack "found" and "wanted". */
const json_t *history_summary(const History *history, Revision *revision);

int64_t history_next_number(const History *history);

/* NULL if there is none of that number. */
Revision *history_find(const History *history, int64_t number);

/* Whether a live config or secret has the content that its name had in a revision. */
Match history_compare(const History *history, Revision *revision, Kind kind, const json_t *live);

/* By each name that a revision uses, the digest of its content; null unless all agree on one. */
json_t *history_contents(const History *history, Kind kind);

/* Conceals a service's differences in the fields `keys`, and in those that any revision did. */
void history_conceal(const History *history, const char *name, const json_t *keys,
                     const GPtrArray *differences);

/* Marks the differences whose live value is not one that the last apply left, or meant to. */
void history_mark_drift(const History *history, const json_t *service,
                        const GPtrArray *differences);

/* expiry.c: makes the functions below count one more record. Its `cause` may be NULL. */
void history_expect_record(History *history, const char *cause);

/* Adds, as keys, the names that the records that stay list under `key`. False if one is damaged. */
bool history_note_listed(const History *history, const char *key, json_t *uses);

/* The configs of the records to remove at once, so that failed applies do not leave too many. */
json_t *history_displaced(const History *history);

/* The configs of the records to remove only if the apply succeeds; or those of all records. */
json_t *history_expired(const History *history, bool all);
