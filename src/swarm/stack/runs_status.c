/* What a status says of a stored job: when it runs, and how its runs went. */
#include "swarm/stack/runs.h"

#include "base/cron.h"
#include "base/each.h"
#include "swarm/plan/rollout/rollout.h"
#include "swarm/stack/service_status.h"

/* 0 also if this machine lacks the zone. */
static int64_t next_run(const Snapshot *cluster, const JobSettings *settings)
{
    Cron cron;
    g_autoptr(GTimeZone) zone = settings->cron ? cron_zone(settings->timezone, NULL) : NULL;
    return zone && cron_parse(settings->cron, &cron, NULL)
               ? cron_next(&cron, zone, runs_now(cluster))
               : 0;
}

static json_t *schedule_status(const Snapshot *cluster, const json_t *spec, const GPtrArray *runs)
{
    const JobSettings settings = job_settings(spec);
    int64_t now = runs_now(cluster);
    json_t *status = json_pack("{ss?ss?}", "cron", settings.cron, "timezone",
                               settings.cron ? settings.timezone : NULL);
    status_put_unix_time(status, "next_run", next_run(cluster, &settings), now);
    status_put_unix_time(status, "last_success", runs_last_success(runs), now);
    json_t *listed = json_ensure_array(status, "runs");
    EACH (const JobRun, run, runs) {
        json_t *item = json_pack("{ssssss}", "name", object_name(run->service), "state",
                                 job_state_name(run->state), "message", run->message);
        status_put_unix_time(item, "time", run->time, now);
        json_array_append_new(listed, item);
    }
    return status;
}

static void judge_by_last_run(json_t *status, const GPtrArray *runs)
{
    const JobRun *last = NULL;
    EACH (const JobRun, run, runs)
        last = last || run->state == JOB_RUNNING ? last : run;
    bool failed = last && last->state != JOB_SUCCEEDED;
    json_put(status, "state",
             json_string(rollout_state_name(failed ? ROLLOUT_FAILED : ROLLOUT_SETTLED)));
    json_put(status, "summary",
             failed ? json_sprintf("its last run failed: %s", last->message)
                    : json_string(last ? "its last run succeeded" : "no run has ended yet"));
}

void runs_put_status(json_t *services, const Snapshot *cluster, const json_t *runs_by_job)
{
    JSON_EACH (status, services) {
        const char *name = json_text(status, "name");
        const json_t *spec = json_at(snapshot_find(cluster, KIND_SERVICE, name), "Spec");
        g_autoptr(GPtrArray) runs =
            job_is_stored(spec) ? runs_judge(cluster, json_object_get(runs_by_job, name)) : NULL;
        json_put(status, "schedule", runs ? schedule_status(cluster, spec, runs) : json_null());
        if (runs && job_starts_nothing(spec))
            judge_by_last_run(status, runs);
    }
}
