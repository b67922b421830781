/* Parsers for the single values in a document. */
#pragma once

#include "document/schema.h"

Parse parse_text, parse_boolean, parse_integer, parse_choice, parse_duration, parse_size,
    parse_cpus, parse_ratio, parse_file_mode;

/* Text that matches the regular expression in the first of `choices`. */
Parse parse_matching;

/* Made absolute, from the reader's directory or the user's home. */
Parse parse_path;

/* An unquoted file mode is a YAML number, so 440 is decimal. A quoted one is octal. */
json_t *read_file_mode(const Reader *reader, const YamlNode *node, const Schema *schema);

/* `path` made absolute; Windows paths stay as they are. */
char *reader_path(const Reader *reader, const char *path);
