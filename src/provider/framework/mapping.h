/*
 * Converts between a resource's attributes and the Engine API's JSON, using the attribute table.
 *
 * Attributes are compared by meaning, with the field table of swarm/spec/ where it has their path.
 * So "60s" equals "1m", a default equals no value, and the order of a set does not matter.
 */
#pragma once

#include "provider/framework/schema.h"
#include "swarm/spec/field.h"

typedef struct {
    const Attribute *attributes;
    const Field *fields; /* may be NULL */
} Mapping;

/* The engine's JSON for the attributes that have a path. Blanks and unknowns are left out. */
json_t *mapping_write(const Attribute *table, const json_t *state);

/* The reverse. Attributes that have no path are taken from `prior`, which may be NULL. */
json_t *mapping_read(const Attribute *table, const json_t *stored, const json_t *prior);

/* A copy of `fresh` that has the value from `kept` wherever the two mean the same. */
json_t *mapping_keep_spelling(const Mapping *mapping, const json_t *fresh, const json_t *kept);

/*
 * The planned state for `config`, with computed attributes filled in. Values that mean the same as
 * in `prior`, which may be NULL, are taken from it.
 */
json_t *mapping_propose(const Mapping *mapping, const json_t *config, const json_t *prior);

typedef struct {
    char *attribute; /* the attribute's path; "" for the whole resource */
    char *path;      /* the full path in the engine's object; "" if it is not there */
    bool replaces;
} AttributeChange;

/* An AttributeChange for each attribute whose meaning differs. Single blocks are looked into. */
GPtrArray *mapping_differences(const Mapping *mapping, const json_t *before, const json_t *after);
