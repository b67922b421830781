/* Reading a cluster: a fixed number of lists, sent together. */
#pragma once

#include "docker/client.h"
#include "swarm/spec/snapshot.h"

typedef enum {
    READ_NETWORKS = 1 << KIND_NETWORK,
    READ_SECRETS = 1 << KIND_SECRET,
    READ_CONFIGS = 1 << KIND_CONFIG,
    READ_SERVICES = 1 << KIND_SERVICE,
    READ_NODES = 1 << KINDS,
    READ_TASKS = 1 << (KINDS + 1),
    READ_ATTACHMENTS = 1 << (KINDS + 2),
    READ_ALL = (READ_ATTACHMENTS << 1) - 1,
} ReadParts;

typedef struct {
    ReadParts parts;
    const char *stack; /* whose tasks are read; NULL for those of all */
    bool own_services; /* read only that stack's services too */
    int64_t delay;     /* nanoseconds before it starts */

    /* Called as soon as the secrets are in, so that slow work on them can start. May be NULL. */
    void (*on_secrets)(const Snapshot *snapshot, void *data);
    void *data;

    const char *service; /* in place of `stack`: the name of the one service that is of interest */

    /* Whether a config's content is needed; if not, it is "". NULL needs all. It gets `data`. */
    bool (*needs_content)(const json_t *config, const void *data);

    /* "KEY" or "KEY=VALUE", in place of `stack`: only what has this label, and all nodes. */
    const char *label;
} Reading;

/* Fills `snapshot`, and carries out whatever else is queued on the engine meanwhile. */
bool engine_read(Engine *engine, const Reading *reading, Snapshot *snapshot, GError **error);

/* Asks early for the slowest replies that the next plan needs, so that they are ready sooner. */
void engine_read_ahead(Engine *engine);

/* The path that lists a stack's services or tasks. */
char *engine_stack_path(const char *collection, const char *stack);
char *engine_filtered_path(const char *collection, const char *filter, const char *value);

/* The path that lists one service's tasks. */
char *engine_tasks_path(const char *service);
