/* Tasks. There are many, and they change often, so they become JSON only to be shown. */
#pragma once

#include "swarm/manager/internal.h"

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

/* A task's state when it was marked: see forecast.h. */
typedef enum { MARK_NONE, MARK_WAITING, MARK_PLACED, MARK_ENDED } TaskMark;

typedef struct {
    char *id, *service_id;
    char *node_id; /* NULL until it is placed; that of a global service has one from the start */
    int64_t slot, iteration;
    TaskState state, desired;
    TaskMark mark;
    json_t *template, *endpoint; /* as its service had them when it was made */
    bool replaces;               /* the update that is under way made it */
    json_t *found;               /* the object that it was loaded from; if NULL, it has the rest */

    json_t *spec;   /* its service's, when it was made */
    json_t *report; /* the last from its agent, or why the scheduler found no node */
    int64_t version;
    int64_t rank; /* the higher, the newer it counts as */

    /* By ManagerHooks.now; 0 for what has not happened. */
    int64_t created, updated, started, ended;
    int64_t not_before; /* the end of its restart delay */
} Task;

const char *task_state_name(TaskState state);

/* TASK_STATES, which counts as ended, for a name that is none. */
TaskState task_state_parse(const char *name);

/* Whether a task that an engine listed has its service's template, which also names the runtime. */
bool task_has_template(const json_t *task, const json_t *template);

/* It has not ended, and was not told to. */
bool task_is_live(const Task *task);

/* Whether it is replaced to reach the spec that its service has now. */
bool task_is_dirty(const Manager *manager, const Task *task, const json_t *service);
