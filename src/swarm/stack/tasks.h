/* Finding a service of a running stack, and choosing among its tasks. */
#pragma once

#include "docker/client.h"
#include "swarm/spec/snapshot.h"

/* The nodes, and a stack's services and tasks. Their specs name networks by ID. */
Snapshot *stack_read_tasks(Engine *engine, const char *stack, GError **error);

/* By its key or its full name. The error suggests the nearest. */
const json_t *stack_find_service(const Snapshot *snapshot, const char *stack, const char *key,
                                 GError **error);

typedef struct {
    int64_t slot;     /* 0 for any */
    const char *node; /* a host name or an ID; NULL for any */
} TaskFilter;

/* The tasks with a running container, by slot. Never empty: the error says why there is none. */
GPtrArray *service_running_tasks(const Snapshot *snapshot, const json_t *service,
                                 const TaskFilter *filter, GError **error);

/* "" if it has none. */
const char *task_container(const json_t *task);

/*
 * By task ID, a name for each of a service's tasks. The newest of a replica that has run has its
 * task_title(), "web.2". The others also have the start of their ID: "web.2.k3j9xq".
 */
json_t *service_task_names(const Snapshot *snapshot, const json_t *service);

enum { SHORT_TASK_ID = 6 };
