/* Placement constraints, "KEY==VALUE" and "KEY!=VALUE", read and matched as Swarm does. */
#pragma once

#include "base/error.h"
#include "base/json.h"

#define CONSTRAINT_ARCH "node.platform.arch"
#define CONSTRAINT_OS "node.platform.os"

typedef struct {
    char *key; /* in lower case, but for a label's own name */
    bool equal;
    char *value;
} Constraint;

Constraint *constraint_parse(const char *text, GError **error);
void constraint_free(Constraint *constraint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Constraint, constraint_free)

/* One spelling for all that mean the same. Text that does not parse is copied. */
char *constraint_normalize(const char *text);

/* False for a key that no node has. Swarm accepts such a constraint, and it matches nothing. */
bool constraint_key_is_known(const Constraint *constraint);

/* The known key that an unknown one most likely stands for, as `guess_hint` puts it. */
char *constraint_key_hint(const Constraint *constraint);

/* What the node has under the constraint's key: "" if nothing, NULL for an unknown key. */
const char *constraint_node_value(const Constraint *constraint, const json_t *node);

/* 1 if `address` lies in `range`, an address or a subnet; 0 if not; -1 if `range` is neither. */
int address_within(const char *address, const char *range);

bool constraint_admits(const Constraint *constraint, const json_t *node);

/* Whether a node meets every constraint in an array of texts. */
bool constraints_admit(const json_t *constraints, const json_t *node);

/*
 * Swarm compares an architecture as text, and no node says "arm64" or "amd64". These are the
 * constraints that replace one with such a name, or NULL if it can stay as it is.
 */
json_t *constraint_respell(const char *text, const json_t *nodes);

/* An array of constraints, with each replaced in that way. */
json_t *constraints_for_nodes(const json_t *constraints, const json_t *nodes);
