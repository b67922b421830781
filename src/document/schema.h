/*
 * Shapes say how each part of a stack file is read, checked and merged.
 *
 * Reading turns YAML into the model: JSON in the long forms of the Compose Specification, with
 * variables put in, paths made absolute, and each value's position noted. A faulty value is
 * diagnosed and becomes null, so that later passes neither use it nor call it missing.
 */
#pragma once

#include "document/interpolate.h"
#include "document/origins.h"
#include "document/yaml_tree.h"

typedef struct Deferred Deferred;

typedef struct Reader Reader;
struct Reader {
    const Variables *variables;
    const char *directory; /* where relative paths start */
    const char *key;       /* the one being read, for messages */
    Origins *origins;
    Diagnostics *diagnostics;
    LoneDollars *lone_dollars; /* may be NULL */
    Deferred
        *deferred; /* takes the faults of single values in place of `diagnostics`; may be NULL */
    size_t *ports; /* counts those that ranges stand for */
    const Reader *outer; /* that of the key around this one; NULL at the top */

    /* For files of other kinds. */
    char *(*interpolate)(const char *text, const Scope *scope); /* NULL is Compose's */
    bool lenient; /* an unknown key is only a warning, unless it looks like a slip */
};

typedef struct Schema Schema;

typedef struct {
    const char *name;
    const Schema *shape; /* NULL takes anything */
    const char *advice;  /* set if Swarm cannot honour the key: what to do instead */
} Key;

typedef struct {
    const char *written, *meant;
} Synonym;

/* Returns NULL, having said why, for text that is not valid. */
typedef json_t *Parse(const Reader *reader, const char *text, Position position,
                      const Schema *shape);

/* Adds the keys of a list's item. It replaces each earlier item that has one of them too. */
typedef void Identify(const json_t *item, GPtrArray *keys);

/*
 * A shape takes each kind of node for which it has a member: a scalar with `parse`, a mapping with
 * `keys` or `entry`, a list with `item`. A shape with `read` does it all by itself.
 */
struct Schema {
    const char *expects; /* for messages: "a duration such as 1m30s" */
    Parse *parse;
    const Key *keys;     /* ends with a NULL name */
    const Schema *entry; /* under keys that the user chooses */
    const Schema *item;  /* `parse` may give several items, as a list */
    json_t *(*read)(const Reader *reader, const YamlNode *node, const Schema *shape);

    const char *required;       /* a key that must be there */
    const char *defaults;       /* JSON: members for the keys that are not */
    const char *const *choices; /* for parse_choice */
    const Synonym *synonyms;    /* wrong choices whose meaning is plain */
    int64_t least, most;        /* for parse_integer */

    /* Merging. Mappings merge by key and lists add up, except as these say. */
    bool replaced_whole;
    Identify *identify;
    void (*make_room)(json_t *older, const json_t *newer);
};

/* For writing shapes as tables. */
/* clang-format off */
#define KEYS(...) .keys = (const Key[]){__VA_ARGS__, {0}}
#define BLOCK(...) (&(const Schema){KEYS(__VA_ARGS__)})
#define LIST_OF(shape, ...) (&(const Schema){.item = (shape), __VA_ARGS__})
#define MAP_OF(shape, ...) (&(const Schema){.entry = (shape), __VA_ARGS__})
#define SYNONYMS(...) .synonyms = (const Synonym[]){__VA_ARGS__, {0}}
/* clang-format on */

/* NULL if the node says nothing. The result may hold marks: see merge_tags.h. */
json_t *schema_read(const Reader *reader, const YamlNode *node, const Schema *shape);

/* The same, but without `shape->read`: for such a function to fall back on. */
json_t *schema_read_plainly(const Reader *reader, const YamlNode *node, const Schema *shape);

/* The shape of a member; NULL if it takes anything. */
const Schema *schema_of_member(const Schema *shape, const char *key);

/* The reader for the value of `key`. */
Reader reader_enter(const Reader *reader, const char *key);

/* Says that the current key takes what `shape` expects, and not `text`. Returns NULL. */
json_t *reader_refuse(const Reader *reader, const char *text, Position position,
                      const Schema *shape);
