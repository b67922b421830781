/* How the services of one stack are doing. The census and the rollout judge their tasks. */
#pragma once

#include "swarm/plan/history/history.h"

/* The end of the name of each member that changes with time alone. */
#define AGE_SUFFIX "_seconds_ago"

/* An array, by name. The history's snapshot has only that stack. `nodes` are by ID. */
json_t *services_status(const History *history, const json_t *nodes);

/* Sets `key` to a time of `object`, and `key` with AGE_SUFFIX to its age. Each may be null. */
void status_put_time(json_t *status, const char *key, const Snapshot *snapshot,
                     const json_t *object, const char *path);

/* The same from Unix seconds, where 0 is not known. A time yet to come has a negative age. */
void status_put_unix_time(json_t *status, const char *key, int64_t seconds, int64_t now);

/* "web.2", or "web.node1" for a global service. `node` is the task's, or NULL. */
char *task_title(const json_t *service, const json_t *task, const json_t *node);
