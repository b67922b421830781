/*
 * A stack's history, which lives in the cluster.
 *
 * Before its first write, an apply stores what it found and what it wants as a revision record:
 * compressed JSON, in as many configs as it takes. Records hold no secret data. They are stored
 * data, described in docs/stored-data.md.
 */
#pragma once

#include "plan/plan.h"

#define RECORD_FORMAT 1
#define RECORDS_KEPT 10

typedef struct History History;

/* Records are unpacked only when they are needed. A damaged one is a warning in `problems`. */
History *history_new(const Snapshot *snapshot, const char *stack, Diagnostics *problems);
void history_free(History *history);

/* Marks the differences whose live value is not one that the last apply left, or meant to. */
void history_mark_drift(History *history, const json_t *service, const GPtrArray *differences);

/* Lets the oldest record expire if there would be too many with a new one. */
void history_make_room(History *history);

/* As service_note_uses(), over the records that stay. False if one of them cannot be read. */
bool history_note_uses(History *history, Kind kind, json_t *uses);

/* The configs that hold expired records, or all records. */
json_t *history_expired(const History *history, bool all);

/* `outcome` has the spec that each service will have, by name. */
json_t *record_new(const Plan *plan, const json_t *outcome);

typedef struct {
    json_t *spec;
    GBytes *data;
} RecordPart;

/* The RecordParts that store `record` as the next revision. */
GPtrArray *history_store(History *history, const json_t *record);
