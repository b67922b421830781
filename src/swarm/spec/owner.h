/* The project and environment that a stack belongs to. A config of its own remembers them. */
#pragma once

#include "swarm/spec/snapshot.h"

typedef struct {
    const char *project;     /* NULL for none */
    const char *environment; /* NULL for none */
} Owner;

/* The config that names a stack's owner, or NULL. */
json_t *owner_config(const Snapshot *snapshot, const char *stack);

/* Its texts belong to `config`, which may be any config, or NULL. */
Owner owner_in(const json_t *config);

json_t *owner_spec(const char *stack, const Owner *owner);

bool owner_equal(const Owner *a, const Owner *b);

/* "the project acme, environment staging" */
char *owner_describe(const Owner *owner);
