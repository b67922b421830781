/* Adding, changing and removing tasks. */
#pragma once

#include "swarm/manager/store.h"
#include "swarm/manager/task.h"

/* A pending task, with the service's spec. `node_id` may be NULL. */
Task *task_add(Manager *manager, const json_t *service, int64_t slot, const char *node_id);

/* Takes over what `made` holds. */
Task *task_insert(Manager *manager, const Task *made);

/* Tasks are loaded in any order, and then sorted. */
void task_load(Manager *manager, json_t *found, json_t *template, json_t *endpoint);
void tasks_sort(const Manager *manager, const char *service_id);

/* Only these three may change a task's states, because they keep the Capacity up to date. */
void task_assign(Manager *manager, Task *task, const char *node_id);
void task_set_desired(Manager *manager, Task *task, TaskState desired);
void task_set_state(Manager *manager, Task *task, TaskState state);

/* Gives a task the next version, after any change. */
void task_touch(Manager *manager, Task *task);

/* Takes over `report`, which may be NULL. */
void task_set_report(Manager *manager, Task *task, json_t *report);

/* Makes it the newest of its service. */
void task_promote(Manager *manager, Task *task);

/* Deletes the tasks that are marked for removal and have ended. */
void tasks_reap(Manager *manager, const char *service_id);
