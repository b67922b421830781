/*
 * Schemas say how each part of a YAML document is read, checked and merged.
 *
 * Reading turns YAML into the model: JSON in long syntax, with variables replaced, paths made
 * absolute, and each value's position noted. An invalid value is reported and becomes null, so that
 * later passes neither use it nor report it as missing.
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
    Deferred *deferred;        /* if set, takes the problems of single values */
    size_t *ports;             /* counts the ports in ranges */
    const Reader *outer;       /* that of the key around this one; NULL at the top */

    const void *context; /* for the parsers of one kind of file */

    /* For files that are not Compose files. */
    char *(*interpolate)(const char *text, const Scope *scope); /* NULL is Compose's */
    bool lenient; /* an unknown key is only a warning, unless it looks like a typo */
};

typedef struct Schema Schema;

typedef struct {
    const char *name;
    const Schema *schema; /* NULL takes anything */
    const char *feature;  /* set if not every target supports the key: see TAG_FEATURE */
} Key;

typedef struct {
    const char *written, *meant;
} Synonym;

/* For invalid text, reports an error and returns NULL. */
typedef json_t *Parse(const Reader *reader, const char *text, Position position,
                      const Schema *schema);

/* Adds the keys of a list's item. It replaces each earlier item that has one of them too. */
typedef void Identify(const json_t *item, GPtrArray *keys);

/*
 * A schema takes each kind of node for which it has a member: a scalar with `parse`, a mapping with
 * `keys` or `entry`, a list with `item`. A schema with `read` does it all by itself.
 */
struct Schema {
    const char *expects; /* for messages: "a duration such as 1m30s" */
    Parse *parse;
    const Key *keys;     /* ends with a NULL name */
    const Schema *entry; /* under keys that the user chooses */
    const Schema *item;  /* `parse` may give several items, as a list */
    json_t *(*read)(const Reader *reader, const YamlNode *node, const Schema *schema);

    const char *required;       /* a key that must be there */
    const char *defaults;       /* JSON: the values of missing keys */
    const char *const *choices; /* for parse_choice */
    const Synonym *synonyms;    /* wrong choices whose meaning is clear */
    int64_t least, most;        /* for parse_integer */

    /* Merging. Mappings merge by key and lists are appended, except as these say. */
    bool replaced_whole;
    Identify *identify;
    void (*before_merge)(json_t *older, const json_t *newer); /* may remove from `older` */
};

/* For writing schemas as tables. */
/* clang-format off */
#define KEYS(...) .keys = (const Key[]){__VA_ARGS__, {0}}
#define BLOCK(...) (&(const Schema){KEYS(__VA_ARGS__)})
#define LIST_OF(schema, ...) (&(const Schema){.item = (schema), __VA_ARGS__})
#define MAP_OF(schema, ...) (&(const Schema){.entry = (schema), __VA_ARGS__})
#define SYNONYMS(...) .synonyms = (const Synonym[]){__VA_ARGS__, {0}}
/* clang-format on */

/* NULL for an empty node. The result may hold merge tags: see merge_tags.h. */
json_t *schema_read(const Reader *reader, const YamlNode *node, const Schema *schema);

/* The same, but without `schema->read`: for such a function to fall back on. */
json_t *schema_read_plainly(const Reader *reader, const YamlNode *node, const Schema *schema);

/* The schema of a member; NULL if it takes anything. */
const Schema *schema_of_member(const Schema *schema, const char *key);

/* The reader for the value of `key`. */
Reader reader_enter(const Reader *reader, const char *key);

/* Says that the current key takes what `schema` expects, and not `text`. Returns NULL. */
json_t *reader_refuse(const Reader *reader, const char *text, Position position,
                      const Schema *schema);
