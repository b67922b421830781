/* The library speaks of stack files and options. Here its messages are made fit for the CLI. */
#pragma once

#include "provider/framework/resource.h"

/* For a problem of a stack, a swarm or a directory, whose attributes are named like the options. */
void reword_options(GString *text);

/* For a problem of a docker_service or a docker_network, which is in no stack file. */
void reword_lone(GString *text);

/*
 * Every message goes through this last. It blanks out write-only variables, escapes control
 * characters, and rewords advice about reaching an engine.
 */
char *reword_for_output(const Call *call, const char *message);
