#include "swarm/stack/service_status.h"

#include "swarm/plan/rollout/rollout.h"
#include "swarm/plan/skips.h"
#include "swarm/spec/canary_spec.h"
#include "swarm/spec/platform_list.h"
#include "swarm/spec/service.h"
#include "swarm/spec/stored_job.h"

#include <inttypes.h>

/* One service, as it is looked at. */
typedef struct {
    const Snapshot *snapshot;
    const json_t *nodes; /* by ID */
    const json_t *service;
    json_t *restarts; /* by the ID of each slot's newest task */
} Subject;

char *task_title(const json_t *service, const json_t *task, const json_t *node)
{
    if (service_is_run(service))
        return g_strdup(object_name(service));
    const char *key = service_key(object_name(service), object_label(service, LABEL_STACK));
    if (service_is_global(json_at(service, "Spec")))
        return g_strjoin(".", key, node_title(node), NULL);
    return g_strdup_printf("%s.%" PRId64, key, json_int(task, "Slot"));
}

void status_put_time(json_t *status, const char *key, const Snapshot *snapshot,
                     const json_t *object, const char *path)
{
    int64_t age = task_age(snapshot, object, path);
    g_autofree char *age_key = g_strconcat(key, AGE_SUFFIX, NULL);
    json_put(status, key, json_incref(json_at(object, path)) ?: json_null());
    json_put(status, age_key, age < 0 ? json_null() : json_integer(age / SECOND));
}

void status_put_unix_time(json_t *status, const char *key, int64_t seconds, int64_t now)
{
    g_autoptr(GDateTime) time = seconds > 0 ? g_date_time_new_from_unix_utc(seconds) : NULL;
    g_autofree char *text = time ? g_date_time_format_iso8601(time) : NULL;
    g_autofree char *age_key = g_strconcat(key, AGE_SUFFIX, NULL);
    json_put(status, key, time ? json_string(text) : json_null());
    json_put(status, age_key, time && now ? json_integer(now - seconds) : json_null());
}

static const json_t *node_of(const Subject *subject, const json_t *task)
{
    return json_object_get(subject->nodes, json_text(task, "NodeID"));
}

static json_t *task_status(const Subject *subject, const json_t *task)
{
    const json_t *node = node_of(subject, task);
    g_autofree char *title = task_title(subject->service, task, node);
    g_autofree char *platform = node ? platform_of_node(node) : NULL;
    json_t *status =
        json_pack("{ssssssss?ss?sO?sI}", "id", object_id(task), "name", title, "state",
                  json_text(task, "Status.State"), "node", node ? node_title(node) : NULL,
                  "platform", platform, "error", json_at(task, "Status.Err"), "restarts",
                  json_integer_value(json_object_get(subject->restarts, object_id(task))));
    status_put_time(status, "since", subject->snapshot, task, "UpdatedAt");
    return status;
}

/* For each replica, the task that is wanted, and the last one that ended if that needs telling. */
static json_t *tasks_status(const Subject *subject, bool settled)
{
    json_auto_t *chosen = json_object();
    JSON_EACH (task, snapshot_tasks(subject->snapshot, subject->service)) {
        bool telling =
            task_has_failed(task) ? !settled : json_text_is(task, "Status.State", "complete");
        g_autofree char *title = task_title(subject->service, task, node_of(subject, task));
        g_autofree char *key = g_strdup_printf("%08" PRId64 "%s %s", json_int(task, "Slot"), title,
                                               task_is_wanted(task) ? object_id(task) : "~");
        if ((task_is_wanted(task) || telling) &&
            strcmp(json_text(task, "CreatedAt"),
                   json_text(json_object_get(chosen, key), "CreatedAt")) >= 0)
            json_object_set(chosen, key, task);
    }
    json_auto_t *keys = json_sorted_keys(chosen);
    json_t *tasks = json_array();
    JSON_EACH (key, keys)
        json_array_append_new(
            tasks, task_status(subject, json_object_get(chosen, json_string_value(key))));
    return tasks;
}

/* null if no task has failed, or if each has been outlived. */
static json_t *failures_status(const Subject *subject, const json_t *histories)
{
    const Failures failures =
        failures_find(subject->snapshot, json_at(subject->service, "Spec"), histories);
    if (!failures.count)
        return json_null();
    return json_pack("{sIsbsIsI}", "count", (json_int_t)failures.count, "crash_loop",
                     failures.count >= CRASH_LOOP_FAILURES, "first_seconds_ago",
                     (json_int_t)(failures.first_age / SECOND), "last_seconds_ago",
                     (json_int_t)(failures.last_age / SECOND));
}

/* A restart is a task with the present spec that crashed, and that another one has followed. */
static void put_restarts(json_t *status, const Subject *subject, const json_t *histories)
{
    json_int_t total = 0;
    const json_t *last = NULL;
    JSON_EACH (history, histories) {
        json_int_t count = 0;
        JSON_EACH (task, history) {
            if (!task_index || !task_has_crashed(task, json_at(subject->service, "Spec")))
                continue;
            count++;
            const json_t *next = json_array_get(history, task_index - 1);
            if (strcmp(json_text(next, "CreatedAt"), json_text(last, "CreatedAt")) > 0)
                last = next;
        }
        json_object_set_new(subject->restarts, object_id(json_array_get(history, 0)),
                            json_integer(count));
        total += count;
    }
    json_put(status, "restarts", json_integer(total));
    status_put_time(status, "last_restart", subject->snapshot, last, "CreatedAt");
}

/* By reason, the nodes that turn a task down. The census cannot tell the room that others take. */
static json_t *rejections_status(Census *census, const json_t *service, const CensusCounts *counts)
{
    return counts->unplaced && !service_takes_room(json_at(service, "Spec"))
               ? census_node_rejections(census, service)
               : json_null();
}

static json_t *service_status(Census *census, const json_t *nodes, const json_t *service)
{
    const Snapshot *snapshot = census_snapshot(census);
    g_autoptr(Rollout) rollout = rollout_new(snapshot, object_name(service), false);
    rollout_observe(rollout, census, 0);
    g_auto(CensusCounts) counts = census_count(census, service);
    json_auto_t *restarts = json_object();
    const Subject subject = {snapshot, nodes, service, restarts};

    json_t *status = json_pack(
        "{sssssssssssIsIso}", "name", object_name(service), "mode",
        mode_name(service_mode(json_at(service, "Spec"))), "image",
        json_text(service, "Spec." PATH_IMAGE), "state", rollout_state_name(rollout->state),
        "summary", rollout->summary, "ready", (json_int_t)rollout->ready, "wanted",
        (json_int_t)rollout->wanted, "failures", failures_status(&subject, counts.histories));
    json_put(status, "canary", json_boolean(spec_is_canary(json_at(service, "Spec"))));
    json_put(status, "rejections", rejections_status(census, service, &counts));
    put_restarts(status, &subject, counts.histories);
    status_put_time(status, "created", snapshot, service, "CreatedAt");
    status_put_time(status, "updated", snapshot, service, "UpdatedAt");
    json_put(status, "tasks", tasks_status(&subject, rollout->state == ROLLOUT_SETTLED));
    return status;
}

/* Nothing waits for a job that was skipped, however its last run ended. */
static void mark_skipped(json_t *status)
{
    json_put(status, "state", json_string(rollout_state_name(ROLLOUT_SETTLED)));
    json_put(status, "summary",
             json_sprintf("skipped; its last run: %s", json_text(status, "summary")));
    json_put(status, "skipped", json_true());
}

json_t *services_status(const History *history, const json_t *nodes)
{
    const Snapshot *snapshot = history->snapshot;
    g_autoptr(Census) census = census_new(snapshot);
    json_auto_t *skips = skips_in_force(history);
    json_auto_t *names = json_sorted_keys(snapshot->objects[KIND_SERVICE]);
    json_t *services = json_array();
    JSON_EACH (name, names) {
        const json_t *service = snapshot_find(snapshot, KIND_SERVICE, json_string_value(name));
        json_t *status = service_status(census, nodes, service);
        if (json_object_get(skips, object_name(service)) && !job_is_active(snapshot, service))
            mark_skipped(status);
        json_array_append_new(services, status);
    }
    return services;
}
