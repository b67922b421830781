/* Names with values, such as labels and environment variables. */
#pragma once

#include "document/schema.h"

/* A mapping of text, or a list of "KEY=VALUE". A key without a value gets "". */
json_t *read_assignments(const Reader *reader, const YamlNode *node, const Schema *schema);

/* The same, but a key without a value gets null. */
json_t *read_environment(const Reader *reader, const YamlNode *node, const Schema *schema);
