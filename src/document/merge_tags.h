/* Tags that control merging. A tag is a JSON object that wraps a value of the model. */
#pragma once

#include "base/json.h"

typedef enum {
    TAG_NONE,
    TAG_RESET,    /* !reset; removed when its document has been read */
    TAG_OVERRIDE, /* !override; likewise */
    /*
     * The value of a key that not every target supports. The tag has the position of the key. It
     * stays until all files are merged, because a later file may remove the key.
     */
    TAG_FEATURE,
} MergeTag;

/* These take over `value`. */
json_t *tag_new(MergeTag tag, json_t *value);
json_t *tag_feature(json_t *value, const char *feature);

MergeTag tag_of(const json_t *value);
const char *tag_feature_name(const json_t *tagged);

/* The value inside any tags; NULL inside a reset. */
json_t *tag_inner(const json_t *value);

/*
 * Where `value` has resets and overrides, as a tree of objects with its keys; NULL if it has none.
 * A tag acts on all that its document is merged into: included files, earlier files, and `extends`.
 */
json_t *tags_collect(const json_t *value);

/* Removes from `older` the members that have a tag. */
void tags_apply(const json_t *tags, json_t *older);

/*
 * Takes over `value`, and returns it without resets and overrides. If `features` is given, feature
 * tags are removed too, and collected there: an array of them for each key.
 */
json_t *tags_strip(json_t *value, json_t *features);
