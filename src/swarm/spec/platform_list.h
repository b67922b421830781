/*
 * A service's list of platforms, and how it is matched with nodes.
 *
 * Images say "linux/arm/v7" and "linux/386". Nodes report what `uname -m` prints: "armv7l", "i686".
 * The scheduler translates only amd64 and arm64, so a service's list must hold the nodes'
 * spellings. Such a list is the Engine API's: [{"OS": ..., "Architecture": ...}].
 */
#pragma once

#include "image/platform.h"

/* "linux/aarch64", as the node reports it. */
char *platform_of_node(const json_t *node);

/*
 * The names that `nodes` report for the CPU `architecture`, or its usual name if no node has it.
 * NULL if that is a node's spelling already, or no CPU that berth knows.
 */
json_t *platform_machines(const char *architecture, const json_t *nodes);

/* The list for a service, from an array of platforms: every spelling of a node that runs one. */
json_t *platforms_for_swarm(const json_t *platforms);

/* A service's list as images spell it: "linux/386, linux/amd64". */
char *platforms_format(const json_t *list);

/* The scheduler's own test. An empty list, or a blank in it, admits anything. */
bool platforms_admit(const json_t *list, const char *os, const char *architecture);
bool platforms_admit_node(const json_t *list, const json_t *node);

/* Whether two lists name the same CPUs, however spelled, and admit the same of `nodes`. */
bool platforms_equivalent(const json_t *a, const json_t *b, const json_t *nodes);
