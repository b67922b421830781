/* Removes the one-off tasks that a killed berth has left. */
#include "swarm/stack/one_off.h"

#include "swarm/plan/rollout/failures.h"
#include "swarm/spec/service.h"

/* {"label":["LABEL_TASK_OF"]} */
#define ONE_OFFS "?filters=%7B%22label%22%3A%5B%22" LABEL_TASK_OF "%22%5D%7D"

static void on_services(const EngineReply *reply, void *snapshot)
{
    snapshot_add(snapshot, KIND_SERVICE, reply->error ? NULL : reply->json);
}

/* Without the tasks there is no time, and so nothing is old enough. */
static void on_tasks(const EngineReply *reply, void *data)
{
    Snapshot *snapshot = data;
    if (reply->error || !json_is_array(reply->json))
        return;
    snapshot_add_tasks(snapshot, reply->json);
    snapshot->time = reply->time;
}

/* One that still runs is left to finish. One that never found a node must not start later. */
static bool is_abandoned(const Snapshot *snapshot, const json_t *service)
{
    JSON_EACH (task, snapshot_tasks(snapshot, service))
        if ((task_is_placed(task) && task_is_wanted(task)) ||
            (!task_is_alive(task) && task_age(snapshot, task, "UpdatedAt") < ONE_OFF_ABANDONED))
            return false;
    return *object_label(service, LABEL_TASK_OF) && !service_is_run(service) &&
           task_age(snapshot, service, "CreatedAt") >= ONE_OFF_ABANDONED;
}

void one_off_clear(Engine *engine)
{
    g_autoptr(Snapshot) snapshot = snapshot_new(engine_api(engine));
    engine_send(engine, &(EngineRequest){.path = "/services" ONE_OFFS}, on_services, snapshot);
    engine_send(engine, &(EngineRequest){.path = "/tasks" ONE_OFFS}, on_tasks, snapshot);
    engine_run(engine);
    JSON_EACH_MEMBER (name, service, snapshot->objects[KIND_SERVICE]) {
        g_autofree char *path = engine_path("services", object_id(service), NULL);
        if (is_abandoned(snapshot, service))
            json_decref(engine_call(engine, &(EngineRequest){"DELETE", path}, NULL));
    }
}
