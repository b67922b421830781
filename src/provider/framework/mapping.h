/*
 * Between a resource's attributes and the Engine API's JSON, by their table.
 *
 * Attributes are compared by meaning, as the field table of spec/ has it where that knows their
 * path. So "60s" is "1m", a default is its absence, and the order of a set plays no part.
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

/* A copy of `fresh` that is spelled like `kept`, wherever the two mean the same. */
json_t *mapping_keep_spelling(const Mapping *mapping, const json_t *fresh, const json_t *kept);

/* The plan for `config`: settled on `prior`, which may be NULL, and with what is computed. */
json_t *mapping_propose(const Mapping *mapping, const json_t *config, const json_t *prior);

typedef struct {
    char *attribute; /* the attribute's path; "" for the whole resource */
    char *path;      /* the full path in the engine's object; "" if it is not there */
    bool replaces;
} AttributeChange;

/* An AttributeChange for each attribute whose meaning differs. Single blocks are looked into. */
GPtrArray *mapping_differences(const Mapping *mapping, const json_t *before, const json_t *after);
