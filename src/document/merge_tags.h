/*
 * Marks wrap a value of the model: !reset and !override until their document is read, and the
 * advice about a key that Swarm cannot honour until all files are merged, as one may take it away.
 */
#pragma once

#include "document/origins.h"

typedef enum { MARK_NONE, MARK_RESET, MARK_OVERRIDE, MARK_ADVICE } Mark;

/* These take over `value`. */
json_t *mark_new(Mark mark, json_t *value);
json_t *mark_advice(json_t *value, const char *advice);

Mark mark_of(const json_t *value);

/* What is under any marks; NULL under a reset. */
json_t *mark_inner(const json_t *value);

/*
 * Where `value` has resets and overrides, as a tree of objects with its keys; NULL if it has none.
 * A tag acts on all that its document is laid over: included files, earlier files, and `extends`.
 */
json_t *marks_tags(const json_t *value);

/* Removes from `older` the members that have a tag. */
void tags_apply(const json_t *tags, json_t *older);

/* Gathers advice, so that each key gets one warning however often it is used. */
typedef struct {
    const Origins *origins;
    json_t *uses; /* arrays of marks, by key */
} Advice;

/*
 * Takes over `value`, and returns it without resets and overrides. Advice is gathered and removed
 * if `advice` is given, and otherwise left in place.
 */
json_t *marks_strip(json_t *value, Advice *advice);

void advice_report(const Advice *advice, Diagnostics *diagnostics);
