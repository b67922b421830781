/* The names that completion takes from the project file and the swarm. */
#pragma once

#include "cli/verbs.h"

typedef enum { NAMES_STACKS, NAMES_SERVICES, NAMES_TASKS, NAMES_NODES } NameKind;

/*
 * A sorted array, which is empty after any failure. `words` are those typed so far, after the
 * program's name: their options choose the engine, and their first operand the stack.
 */
json_t *complete_names(const Verb *verb, char *const *words, const char *stack, NameKind kind);
