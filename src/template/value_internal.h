/*
 * The values of the template language.
 *
 * JSON would not do: Terraform's numbers have 512 bits, and its output shows it. Unlike Terraform,
 * this has one kind for lists and tuples, and one for maps and objects.
 */
#pragma once

#include "template/evaluation_internal.h"

#include <mpfr.h>

typedef enum {
    VALUE_NULL,
    VALUE_BOOL,
    VALUE_NUMBER,
    VALUE_STRING,
    VALUE_LIST,
    VALUE_MAP
} ValueKind;

struct Value {
    ValueKind kind;
    bool truth;
    mpfr_t number;
    char *text; /* UTF-8 in normal form C, without NUL */
    size_t length;
    GPtrArray *items; /* of a list or a map */
    GPtrArray *keys;  /* of a map: strings, in order */
    bool is_set;      /* a sorted list whose items are their own keys */

    /* Counted as if no part were shared. Limits on these make any walk over a value safe. */
    size_t weight;
    unsigned depth;
};

Value *value_new(Evaluation *eval, ValueKind kind);
void value_free(void *data);

const Value *bool_new(Evaluation *eval, bool truth);

const Value *string_new(Evaluation *eval, const char *text, size_t length);
const Value *string_take(Evaluation *eval, char *text);

Value *list_new(Evaluation *eval);
bool list_add(Evaluation *eval, Value *list, const Value *item);
bool list_add_all(Evaluation *eval, Value *list, const Value *others);

Value *map_new(Evaluation *eval);
bool map_put(Evaluation *eval, Value *map, const Value *key, const Value *item);
const Value *map_get(const Value *map, const char *key);

/* The number of items in a list or a map, and one of them. */
size_t value_count(const Value *value);
const Value *value_item(const Value *value, size_t index);
const Value *value_key(const Value *map, size_t index);

/* An order over all values, which is 0 for equal ones. */
int value_compare(const Value *a, const Value *b);

/* "a string", "null" and so on, for messages. */
const char *value_kind_name(ValueKind kind);

/* convert.c: as Terraform converts: between text and numbers or booleans. Null is refused. */
const Value *value_as(Evaluation *eval, const Value *value, ValueKind kind);

/* convert.c: the items of a list or a map, converted to one type. Fails if they have none. */
const Value *value_unify(Evaluation *eval, const Value *collection);

/* convert.c */
const Value *value_from_json(Evaluation *eval, const json_t *json);
