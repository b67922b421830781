/*
 * Revision records: what an apply found and what it wanted, stored before its first write.
 *
 * A record is two lines of JSON, a short summary and then the specs, compressed into as many
 * configs as it takes. It holds no secret data, and is described in docs/stored-data.md.
 */
#pragma once

#include "swarm/plan/history/history.h"

#define RECORD_FORMAT 1

/* `outcome` has the spec that each service will have, by name. */
json_t *record_new(const Plan *plan, const History *history, const json_t *outcome);

/* Whether a service still has a spec that a record holds, and no update was forced since. */
bool record_spec_is(const json_t *recorded, const json_t *spec);

typedef struct {
    json_t *spec;
    GBytes *data;
} RecordPart;

/* The RecordParts that store `record` under a revision's number. */
GPtrArray *record_pack(const json_t *record, int64_t number);

/* `parts` has the configs by their LABEL_PART. NULL if they are damaged or incomplete. */
json_t *record_unpack(const json_t *parts, bool with_specs);

/* The name of a record's first config. */
char *record_name(const char *stack, int64_t number);
