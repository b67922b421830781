/* Reads the short syntax of a stack file into the long syntax. */
#pragma once

#include "document/schema.h"

/* A command line, split into words as Docker splits it. No shell runs it. */
Parse parse_command;

/* A health check's test, for a shell to run. */
Parse parse_shell_test;

/* A mapping that holds only the schema's required key: `secrets: [a]` for `[{source: a}]`. */
Parse parse_as_required_key;

/* The same for an env file, which in this form is read as Docker reads it. */
Parse parse_env_file;

/* "[[ADDRESS:]PUBLISHED:]TARGET[/PROTOCOL]", with ranges; gives a list. In ports.c. */
Parse parse_port, parse_published;

/* Each port of a range costs as much as one that is written out. */
#define PORT_RANGES_LIMIT 65536

/* Adds a range to `total`. Past the limit, reports an error and returns false. In ports.c. */
bool port_range_count(unsigned first, unsigned last, size_t *total, Position position,
                      Diagnostics *diagnostics);

/* "80" or "80-90". In ports.c. */
bool port_range_parse(const char *text, unsigned *first, unsigned *last);

/* "[SOURCE:]TARGET[:OPTIONS]". In mounts.c. */
Parse parse_mount;
json_t *read_mount(const Reader *reader, const YamlNode *node, const Schema *schema);

/* A mapping, or a list of its keys. */
json_t *read_named(const Reader *reader, const YamlNode *node, const Schema *schema);

/* A list or a mapping of host names and addresses, into a list of "NAME=ADDRESS". */
json_t *read_hosts(const Reader *reader, const YamlNode *node, const Schema *schema);
