/*
 * Where JSON values came from in the user's files.
 *
 * The table's key is a value's address, so a position follows a value through every merge and into
 * every spec that shares it. jansson has one true, one false and one null, which have no position.
 */
#pragma once

#include "base/diagnostics.h"
#include "base/json.h"

typedef struct Origins Origins;

Origins *origins_new(void);

/* A table can have several owners. origins_free() drops one reference. */
Origins *origins_ref(Origins *origins);
void origins_free(Origins *origins);

/* Returns `value`, which may be NULL. */
json_t *origins_note(Origins *origins, json_t *value, Position position);

/* As json_copy_containers(), with the positions kept. Adds the number of values to `count`. */
json_t *origins_copy(Origins *origins, json_t *value, size_t *count);

/* NOWHERE for a value that was never noted. */
Position origins_of(const Origins *origins, const json_t *value);

/* The position of the value at `path`, or else of the nearest value around it that has one. */
Position origins_find(const Origins *origins, const json_t *root, const char *path);
