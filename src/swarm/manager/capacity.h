/*
 * What each node has left, in numbers that are quick to compare.
 *
 * Arrays "by node" have one entry for each node, by its node index. Each thing that tasks can use
 * up is a Pool: CPUs, memory, a generic resource, or a host port, of which each node has one.
 */
#pragma once

#include "swarm/manager/task.h"

#define NO_NODE G_MAXUINT

typedef enum { POOL_CPUS, POOL_MEMORY, POOL_GENERIC, POOL_PORT } PoolKind;

typedef struct {
    PoolKind kind;
    char *name;    /* of a generic resource, or a port */
    int64_t *free; /* by node; negative on a node that has shrunk */
} Pool;

typedef struct {
    Pool *pool;
    int64_t amount;
} Claim;

struct Capacity {
    guint size;
    json_t **nodes;           /* by node index */
    bool *active;             /* by node: whether it takes tasks */
    int64_t *busy;            /* by node, the live tasks of all services */
    GHashTable *indexes;      /* by node ID, plus one */
    GHashTable *pools;        /* by kind and name */
    GHashTable *claims;       /* by the identity of a task template */
    GHashTable *counts;       /* by service ID, its live tasks on each node */
    GHashTable *filter_cache; /* cached results of node filters, by filter and argument */
};

/* The manager's Capacity, which is built on first use. */
Capacity *capacity_of(Manager *manager);
void capacity_drop(Manager *manager);

/* NO_NODE for NULL, or a node that has gone. */
guint capacity_node_index(const Capacity *capacity, const char *node_id);

/* The Claims of each task with this template. `capacity` owns them. */
const GPtrArray *capacity_claims(Capacity *capacity, json_t *template, const json_t *endpoint);

int64_t *capacity_counts(Capacity *capacity, const char *service_id);

/* Counts a task's claims, or with a `sign` of -1 releases them. `capacity` may be NULL. */
void capacity_count(Capacity *capacity, const Task *task, int sign);
