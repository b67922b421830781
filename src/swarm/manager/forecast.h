/*
 * Predicts which tasks start and stop, using a manager with instant agents.
 *
 * Mark the tasks, change services or nodes, orchestrate, and ask what differs from the mark. How
 * many tasks start and stop is certain; to which node one goes is one of Swarm's possible choices.
 */
#pragma once

#include "swarm/manager/manager.h"

/* Tasks that are on a node now are remembered until the next mark, even once they have ended. */
void manager_mark_tasks(Manager *manager);

/* A task that stops on a node, a task that starts, or a replacement of one by the other. */
typedef struct {
    const char *from, *to; /* IDs of nodes, or NULL */
    bool pending;          /* the new task finds no node */
    bool reruns;           /* it follows one that had ended by itself */
} TaskChange;

/* The TaskChanges of a service, which may have been removed. They last as long as its tasks. */
GArray *manager_task_changes(const Manager *manager, const char *service_id);

#define EACH_TASK_CHANGE(item, changes)                                                            \
    for (const TaskChange *(item) = (const void *)(changes)->data;                                 \
         (item) && (item) < (const TaskChange *)(const void *)(changes)->data + (changes)->len;    \
         (item)++)

/* How many of a service's tasks are on a node, and are to stay. */
int64_t manager_count_placed(const Manager *manager, const char *service_id);

/* Stores a spec without validation, under `id` if a service has that. Returns its ID. */
const char *manager_assume_service(Manager *manager, const char *id, const json_t *spec);

/* The same for a node, whole. NULL removes it. */
void manager_assume_node(Manager *manager, const char *id, const json_t *node);
