/*
 * What an unquoted scalar means. The rules are those of Docker's YAML library: YAML 1.2, so that
 * `no` and `22:22` are text, but with 1.1's `0755` for octal and `1_000`.
 */
#pragma once

#include "base/json.h"
#include "document/yaml_tree.h"

/* A null, boolean, integer or real, if unquoted `text` spells one. Otherwise NULL. */
json_t *yaml_plain_value(const char *text);

/* Also true for a NULL node. */
bool yaml_is_null(const YamlNode *node);

/* "a list", "a mapping", "nothing" or "a single value", for messages. */
const char *yaml_kind_name(const YamlNode *node);
