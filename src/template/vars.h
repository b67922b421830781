/* The variables of templates, from files and from the command line. */
#pragma once

#include "base/json.h"
#include "document/yaml_tree.h"

/*
 * An object made of JSON or YAML `files` and then of NAME=VALUE `assignments`, whose values are
 * strings. The last to give a name wins. Both lists end with NULL, and may be NULL themselves.
 */
json_t *vars_load(char *const *files, char *const *assignments, Diagnostics *diagnostics);

/* Warns of each number that a template would not write as it stands here, such as 1.10 or 0644. */
void vars_check_numbers(const YamlNode *node, Diagnostics *diagnostics);
