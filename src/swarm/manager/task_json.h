/* A task as JSON: in the Engine API's shape, and as a record for persistence.h. */
#pragma once

#include "swarm/manager/task.h"

/* These share the task's specs. */
json_t *task_to_json(const Manager *manager, const Task *task);
json_t *tasks_to_json(const Manager *manager);

json_t *task_to_record(const Task *task);
bool task_from_record(Manager *manager, const json_t *record);
