/* Recognises the files of other programs, so that an error can say what a file is. */
#pragma once

#include "document/yaml_tree.h"

/* Each gives a clause such as "this is a Woodpecker file", or NULL. */
const char *other_format_of_document(const YamlNode *root);
const char *other_format_of_name(const char *name);
