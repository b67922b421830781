/*
 * A newer engine stores some specs with members that its API does not show. The first write after
 * an upgrade adds them, and so restarts the tasks. Records note which engine wrote such a service.
 */
#include "swarm/plan/planner.h"

static bool has_health_check(const json_t *spec)
{
    return json_at(spec, CONTAINER "Healthcheck") != NULL;
}

static bool has_tmpfs_options(const json_t *spec)
{
    JSON_EACH (mount, json_at(spec, PATH_MOUNTS))
        if (json_at(mount, "TmpfsOptions"))
            return true;
    return false;
}

static const struct {
    bool (*applies)(const json_t *spec);
    int since; /* the first API version with the new form */
} new_forms[] = {{has_health_check, 144}, {has_tmpfs_options, 146}};

static bool form_differs(const json_t *spec, int64_t older_api, int64_t newer_api)
{
    for (size_t i = 0; i < G_N_ELEMENTS(new_forms); i++)
        if (older_api < new_forms[i].since && new_forms[i].since <= newer_api &&
            new_forms[i].applies(spec))
            return true;
    return false;
}

/* The API version of the service's last write; 0 if no record tells. */
static int64_t written_with(const Planner *planner, const char *name)
{
    const History *history = planner->history;
    const json_t *summary = history_summary(history, each_item(history->revisions, 0));
    return json_int(json_object_get(json_at(summary, "written_with"), name), "");
}

bool plan_upgrade_may_restart(const Planner *planner, const Change *change)
{
    int64_t api = written_with(planner, change->name);
    return api && form_differs(change->spec, api, planner->snapshot->api);
}

void plan_record_engines(const Planner *planner, json_t *record)
{
    JSON_EACH_MEMBER (name, spec, json_at(record, "wanted.services")) {
        const Change *change = planner_find(planner, KIND_SERVICE, name);
        int64_t known = change && change->spec ? 0 : written_with(planner, name);
        /* One that another tool wrote is at least no newer than this engine. */
        int64_t api = known ?: planner->snapshot->api;
        if (form_differs(spec, api, INT64_MAX))
            json_object_set_new(json_ensure_object(record, "written_with"), name,
                                json_integer(api));
    }
}
