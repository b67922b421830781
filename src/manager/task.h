/* Tasks. There are many, and they change often, so they become JSON only to be shown. */
#pragma once

#include "manager/store.h"

/* In the order in which a task goes through them. From TASK_COMPLETE on, it has ended. */
typedef enum {
    TASK_NEW,
    TASK_PENDING,
    TASK_ASSIGNED,
    TASK_ACCEPTED,
    TASK_PREPARING,
    TASK_READY,
    TASK_STARTING,
    TASK_RUNNING,
    TASK_COMPLETE,
    TASK_SHUTDOWN,
    TASK_FAILED,
    TASK_REJECTED,
    TASK_REMOVE,
    TASK_ORPHANED,
    TASK_STATES,
} TaskState;

typedef struct {
    char *id, *service_id;
    char *node_id; /* NULL until it is placed; that of a global service has one from the start */
    int64_t slot, iteration, created;
    TaskState state, desired;
    json_t *template, *endpoint; /* as its service had them when it was made */
    json_t *found;               /* the object that it was loaded from, or NULL */
    bool replaces;               /* an update made it */
} Task;

/* NULL if the service never had any. */
GPtrArray *tasks_of(const Manager *manager, const char *service_id);

/* A pending task, with the service's spec. `node_id` may be NULL. */
Task *task_add(Manager *manager, const json_t *service, int64_t slot, const char *node_id);

/* Tasks are loaded in any order, and then sorted. */
void task_load(Manager *manager, json_t *found, json_t *template, json_t *endpoint);
void tasks_sort(const Manager *manager, const char *service_id);

/* These three are the only ways in which a task changes, so that the ledger stays true. */
void task_assign(Manager *manager, Task *task, const char *node_id);
void task_tell(Manager *manager, Task *task, TaskState desired);
void task_advance(Manager *manager, Task *task, TaskState state);

/* Forgets the tasks that were to be removed, and have ended. */
void tasks_reap(Manager *manager, const char *service_id);

/* It has not ended, and was not told to. */
bool task_is_live(const Task *task);

/* Whether it is replaced to reach the spec that its service has now. */
bool task_is_dirty(const Manager *manager, const Task *task, const json_t *service);

json_t *tasks_to_json(const Manager *manager);
