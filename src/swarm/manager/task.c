#include "swarm/manager/task.h"

#include "swarm/spec/constraint.h"

static const char *const state_names[TASK_STATES] = {
    [TASK_NEW] = "new",           [TASK_PENDING] = "pending",     [TASK_ASSIGNED] = "assigned",
    [TASK_ACCEPTED] = "accepted", [TASK_PREPARING] = "preparing", [TASK_READY] = "ready",
    [TASK_STARTING] = "starting", [TASK_RUNNING] = "running",     [TASK_COMPLETE] = "complete",
    [TASK_SHUTDOWN] = "shutdown", [TASK_FAILED] = "failed",       [TASK_REJECTED] = "rejected",
    [TASK_REMOVE] = "remove",     [TASK_ORPHANED] = "orphaned",
};

const char *task_state_name(TaskState state)
{
    return state_names[state];
}

TaskState task_state_parse(const char *name)
{
    TaskState state = 0;
    while (state < TASK_STATES && !g_str_equal(state_names[state], name))
        state++;
    return state;
}

bool task_has_template(const json_t *task, const json_t *template)
{
    const json_t *own = json_at(task, "Spec");
    size_t shared = 0;
    JSON_EACH_MEMBER (key, value, template) {
        const json_t *other = json_object_get(own, key);
        if ((other || !g_str_equal(key, "Runtime")) && !json_same(value, other))
            return false;
        shared += other != NULL;
    }
    return shared == json_object_size(own);
}

bool task_is_live(const Task *task)
{
    return task->state <= TASK_RUNNING && task->desired <= TASK_COMPLETE;
}

static bool same_but_for_placement(const json_t *a, const json_t *b)
{
    JSON_EACH_MEMBER (key, value, a)
        if (!g_str_equal(key, "Placement") && !json_same(value, json_object_get(b, key)))
            return false;
    return json_object_size(a) - !!json_at(a, "Placement") ==
           json_object_size(b) - !!json_at(b, "Placement");
}

/*
 * Any stored difference counts, with one exception: where only the placement differs, a task stays
 * on a node that meets the new constraints. Its endpoint and the platforms are then ignored.
 */
bool task_is_dirty(const Manager *manager, const Task *task, const json_t *service)
{
    const json_t *spec = json_at(service, "Spec"), *template = json_at(spec, "TaskTemplate");
    if (json_at(service, "JobStatus"))
        return task->iteration != json_int(service, "JobStatus.JobIteration.Index");
    if (json_same(task->template, template))
        return !json_same(task->endpoint, json_at(spec, "EndpointSpec"));
    const json_t *node = json_object_get(manager->nodes, task->node_id ?: "");
    return !node || !same_but_for_placement(task->template, template) ||
           !constraints_admit(json_at(spec, PATH_CONSTRAINTS), node);
}
