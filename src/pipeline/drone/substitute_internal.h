/*
 * Drone's ${NAME} substitution, with the bash string operations that Drone has. "$$" is "$", and
 * $NAME is left for the shell.
 *
 * Drone substitutes in the text of a file and parses the result, so a commit message can inject
 * YAML. Here the file is parsed first, and a value stays inside its scalar.
 */
#pragma once

#include "document/interpolate.h"
#include "document/yaml_tree.h"

/* Parses a file in which an expression may stand where YAML would not take it: [a, ${B}]. */
YamlTree *substitute_parse(const char *text, const char *name, Diagnostics *diagnostics);

/* NULL after an error. */
char *substitute(const char *text, const Scope *scope);

/* The same for a shell command. A value that a shell would run as code is passed in a variable. */
char *substitute_command(const char *text, const Scope *scope);
