/* The requests that read, close and remove runs. */
#include "swarm/stack/runs.h"

#include "base/each.h"
#include "swarm/apply/read_cluster.h"
#include "swarm/spec/service.h"

bool runs_read(Engine *engine, const char *stack, Snapshot *snapshot, GError **error)
{
    bool has_jobs = false;
    JSON_EACH_MEMBER (name, service, snapshot->objects[KIND_SERVICE])
        has_jobs |= object_in_stack(service, stack) && job_is_stored(json_at(service, "Spec"));
    g_autofree char *label = g_strconcat(LABEL_TASK_OF "=", stack, NULL);
    return !has_jobs || engine_read(engine, &(Reading){READ_SERVICES | READ_TASKS, .label = label},
                                    snapshot, error);
}

/* It keeps what the engine needs to read the log. */
static json_t *closed_spec(const json_t *open, JobState state, const char *message)
{
    json_t *spec = json_pack("{sO*so*sO*sO*}", "Name", json_at(open, "Name"), "Labels",
                             json_copy(json_at(open, "Labels")), "Mode", json_at(open, "Mode"),
                             "EndpointSpec", json_at(open, "EndpointSpec"));
    static const char *const kept[] = {PATH_IMAGE, CONTAINER "TTY", "TaskTemplate.LogDriver",
                                       "TaskTemplate.RestartPolicy"};
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        json_put(spec, kept[i], json_deep_copy(json_at(open, kept[i])));
    json_put(spec, PATH_CONSTRAINTS, json_pack("[s]", CLOSED_CONSTRAINT));
    json_put(spec, PATH_FORCE_UPDATE, json_integer(json_int(open, PATH_FORCE_UPDATE) + 1));
    spec_set_label(spec, LABEL_OUTCOME, job_state_name(state));
    spec_set_label(spec, LABEL_MESSAGE, message);
    return spec;
}

bool run_close(Engine *engine, const json_t *service, JobState state, const char *message,
               GError **error)
{
    json_auto_t *spec = closed_spec(json_at(service, "Spec"), state, message);
    g_autofree char *path =
        engine_update_path("services", object_id(service), object_version(service));
    json_auto_t *reply =
        engine_call(engine, &(EngineRequest){"POST", path, spec, .urgent = true}, error);
    return reply != NULL;
}

bool run_remove(Engine *engine, const JobRun *run, GError **error)
{
    g_autofree char *path = engine_path("services", object_id(run->service), NULL);
    json_auto_t *reply = engine_call(engine, &(EngineRequest){"DELETE", path}, error);
    return reply != NULL;
}

void runs_tidy(Engine *engine, const Snapshot *cluster, const GPtrArray *runs, int64_t keep)
{
    EACH (const JobRun, run, runs)
        if (!run->closed && run->state != JOB_RUNNING)
            run_close(engine, run->service, run->state, run->message, NULL);
        else if (run_has_expired(cluster, run, run_index + 1, keep))
            run_remove(engine, run, NULL);
}
