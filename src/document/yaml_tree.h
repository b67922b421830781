/*
 * YAML as a tree whose nodes know their position.
 *
 * Aliases and `<<` merges are already resolved, by sharing nodes, so a tree is read-only. Keys are
 * scalars. The limits below make every walk over a tree safe, however many aliases it has.
 */
#pragma once

#include "base/diagnostics.h"

#define YAML_DEPTH_LIMIT 100
#define YAML_NODE_LIMIT 2000000            /* counting each use of an alias */
#define YAML_TEXT_LIMIT (64 * 1024 * 1024) /* bytes of scalars, likewise */

typedef enum { YAML_SCALAR, YAML_SEQUENCE, YAML_MAPPING } YamlKind;

/* The Compose Specification's tags for merging files. */
typedef enum { YAML_UNTAGGED, YAML_RESET, YAML_OVERRIDE } YamlTag;

typedef struct YamlNode YamlNode;

typedef struct {
    const YamlNode *key, *value;
    bool merged_later; /* a `<<` further down has this key too, and wins with older parsers */
} YamlPair;

struct YamlNode {
    YamlKind kind;
    YamlTag tag;
    Position position;
    const char *text;  /* of a scalar */
    bool plain;        /* an unquoted scalar, which may be a null, a boolean or a number */
    GPtrArray *items;  /* a sequence's YamlNodes, or a mapping's YamlPairs */
    GHashTable *index; /* of a large mapping: its YamlPairs by key */
};

typedef struct {
    GPtrArray *documents; /* the root YamlNode of each */
    GPtrArray *nodes;
    GStringChunk *texts;
} YamlTree;

/* NULL after a syntax error or past a limit. Other problems are reported, and still give a tree. */
YamlTree *yaml_tree_parse(const char *text, const char *name, Diagnostics *diagnostics);

/* The same for a file. If it cannot be read, the error is at `asked_at`. */
YamlTree *yaml_tree_read(const char *path, Position asked_at, Diagnostics *diagnostics);

void yaml_tree_free(YamlTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(YamlTree, yaml_tree_free)

/* NULL if `mapping` is NULL, is no mapping, or lacks the key. */
const YamlNode *yaml_get(const YamlNode *mapping, const char *key);
