#include "swarm/stack/status.h"

#include "base/each.h"
#include "swarm/plan/history/history.h"
#include "swarm/plan/rollout/rollout.h"
#include "swarm/plan/skips.h"
#include "swarm/spec/platform_list.h"
#include "swarm/spec/service.h"
#include "swarm/stack/lock.h"

#include <inttypes.h>

#define STATUS_FORMAT 1

static const char *hostname_of(const json_t *node)
{
    return json_text_or(node, "Description.Hostname", object_id(node));
}

char *task_title(const Snapshot *snapshot, const json_t *service, const json_t *task)
{
    const char *key = service_key(object_name(service), object_label(service, LABEL_STACK));
    if (service_is_global(json_at(service, "Spec")))
        return g_strjoin(".", key, hostname_of(snapshot_node(snapshot, json_text(task, "NodeID"))),
                         NULL);
    return g_strdup_printf("%s.%" PRId64, key, json_int(task, "Slot"));
}

static json_t *task_status(const Snapshot *snapshot, const json_t *service, const json_t *task)
{
    const json_t *node = snapshot_node(snapshot, json_text(task, "NodeID"));
    g_autofree char *title = task_title(snapshot, service, task);
    g_autofree char *platform = node ? platform_of_node(node) : NULL;
    return json_pack("{ssssssssss?ss?sO?}", "id", object_id(task), "name", title, "state",
                     json_text(task, "Status.State"), "since", json_text(task, "UpdatedAt"), "node",
                     node ? hostname_of(node) : NULL, "platform", platform, "error",
                     json_at(task, "Status.Err"));
}

/* For each replica, the task that is wanted, and the last one that ended if that needs telling. */
static json_t *tasks_status(const Snapshot *snapshot, const json_t *service, bool settled)
{
    json_auto_t *chosen = json_object();
    JSON_EACH (task, snapshot_tasks(snapshot, service)) {
        bool telling =
            task_has_failed(task) ? !settled : json_text_is(task, "Status.State", "complete");
        g_autofree char *title = task_title(snapshot, service, task);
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
            tasks, task_status(snapshot, service, json_object_get(chosen, json_string_value(key))));
    return tasks;
}

/* null if no task has failed, or if each has been outlived. */
static json_t *failures_status(Census *census, const json_t *service)
{
    g_auto(CensusCounts) counts = census_count(census, service);
    const Failures failures =
        failures_find(census_snapshot(census), json_at(service, "Spec"), counts.histories);
    if (!failures.count)
        return json_null();
    return json_pack("{sIsbsIsI}", "count", (json_int_t)failures.count, "crash_loop",
                     failures.count >= CRASH_LOOP_FAILURES, "first_seconds_ago",
                     (json_int_t)(failures.first_age / SECOND), "last_seconds_ago",
                     (json_int_t)(failures.last_age / SECOND));
}

static json_t *service_status(Census *census, const json_t *service)
{
    const Snapshot *snapshot = census_snapshot(census);
    g_autoptr(Rollout) rollout = rollout_new(snapshot, object_name(service), false);
    rollout_observe(rollout, census, 0);
    return json_pack("{sssssssssssIsIsoso}", "name", object_name(service), "mode",
                     mode_name(service_mode(json_at(service, "Spec"))), "image",
                     json_text(service, "Spec." PATH_IMAGE), "state",
                     rollout_state_name(rollout->state), "summary", rollout->summary, "ready",
                     (json_int_t)rollout->ready, "wanted", (json_int_t)rollout->wanted, "failures",
                     failures_status(census, service), "tasks",
                     tasks_status(snapshot, service, rollout->state == ROLLOUT_SETTLED));
}

/* Nothing waits for a job that was skipped, however its last run ended. */
static void mark_skipped(json_t *services, const Snapshot *snapshot, const char *stack)
{
    g_autoptr(Diagnostics) for_history_to_say = diagnostics_new();
    g_autoptr(History) history = history_new(snapshot, stack, for_history_to_say);
    json_auto_t *skips = skips_in_force(history);
    JSON_EACH (service, services) {
        const char *name = json_text(service, "name");
        if (!json_object_get(skips, name) ||
            job_is_active(snapshot, snapshot_find(snapshot, KIND_SERVICE, name)))
            continue;
        json_put(service, "state", json_string(rollout_state_name(ROLLOUT_SETTLED)));
        json_put(service, "summary",
                 json_sprintf("skipped; its last run: %s", json_text(service, "summary")));
        json_put(service, "skipped", json_true());
    }
}

json_t *stack_status(const Snapshot *snapshot, const char *stack)
{
    json_t *status = json_pack("{sissss?s[]s[]}", "format", STATUS_FORMAT, "stack", stack,
                               "locked_by", lock_holder(snapshot, stack), "services", "nodes");
    g_autoptr(Census) census = census_new(snapshot);
    json_auto_t *names = json_sorted_keys(snapshot->objects[KIND_SERVICE]);
    JSON_EACH (name, names) {
        const json_t *service = snapshot_find(snapshot, KIND_SERVICE, json_string_value(name));
        if (object_in_stack(service, stack))
            json_array_append_new(json_at(status, "services"), service_status(census, service));
    }
    mark_skipped(json_at(status, "services"), snapshot, stack);

    json_auto_t *nodes = json_object();
    JSON_EACH (node, snapshot->nodes) {
        g_autofree char *platform = platform_of_node(node);
        g_autofree char *key = g_strjoin(" ", hostname_of(node), object_id(node), NULL);
        json_object_set_new(nodes, key,
                            json_pack("{ssssssssss}", "name", hostname_of(node), "platform",
                                      platform, "role", json_text(node, "Spec.Role"), "state",
                                      json_text(node, "Status.State"), "availability",
                                      json_text(node, "Spec.Availability")));
    }
    json_auto_t *keys = json_sorted_keys(nodes);
    JSON_EACH (key, keys)
        json_array_append(json_at(status, "nodes"), json_object_get(nodes, json_string_value(key)));
    return status;
}

json_t *stack_history(const Snapshot *snapshot, const char *stack, Diagnostics *warnings)
{
    g_autoptr(History) history = history_new(snapshot, stack, warnings);
    json_t *revisions = json_array();
    EACH (Revision, revision, history->revisions) {
        const json_t *record = history_summary(history, revision);
        const char *outcome = object_label(revision->head, LABEL_OUTCOME);
        json_array_insert_new(revisions, 0,
                              json_pack("{sIssssssssso}", "revision", (json_int_t)revision->number,
                                        "time", json_text(revision->head, "CreatedAt"), "outcome",
                                        !record    ? "damaged"
                                        : *outcome ? outcome
                                                   : "unfinished",
                                        "author", json_text(record, "author"), "cause",
                                        json_text(record, "cause"), "changes",
                                        json_incref(json_at(record, "changes")) ?: json_array()));
    }
    return json_pack("{sissso}", "format", STATUS_FORMAT, "stack", stack, "revisions", revisions);
}
