#include "swarm/stack/tasks.h"

#include "base/each.h"
#include "base/text.h"
#include "swarm/apply/read_cluster.h"
#include "swarm/plan/rollout/rollout.h"
#include "swarm/spec/service.h"
#include "swarm/stack/inspect.h"
#include "swarm/stack/service_status.h"

Snapshot *stack_read_tasks(Engine *engine, const char *stack, GError **error)
{
    g_autoptr(Snapshot) snapshot = snapshot_new(engine_api(engine));
    const Reading reading = {READ_SERVICES | READ_TASKS | READ_NODES, stack, .own_services = true};
    if (!engine_read(engine, &reading, snapshot, error) ||
        (json_is_blank(snapshot->objects[KIND_SERVICE]) && !stack_fail_unknown(stack, error)))
        return NULL;
    return g_steal_pointer(&snapshot);
}

const json_t *stack_find_service(const Snapshot *snapshot, const char *stack, const char *key,
                                 GError **error)
{
    g_autofree char *full = g_strconcat(stack, "_", key, NULL);
    const json_t *found =
        snapshot_find(snapshot, KIND_SERVICE, full) ?: snapshot_find(snapshot, KIND_SERVICE, key);
    if (object_in_stack(found, stack))
        return found;

    Guess guess = {.written = key};
    json_auto_t *keys = json_array();
    JSON_EACH_MEMBER (name, service, snapshot->objects[KIND_SERVICE])
        if (object_in_stack(service, stack)) {
            guess_consider(&guess, service_key(name, stack));
            json_array_append_new(keys, json_string(service_key(name, stack)));
        }
    json_auto_t *sorted = json_sorted_set(keys);
    g_autofree char *hint = guess_hint(&guess), *all = json_join(sorted, ", ");
    fail(error, ERROR_NOT_FOUND, "the stack %s has no service \"%s\"%s%s", stack, key,
         *hint ? hint : "; it has ", *hint ? "" : all);
    return NULL;
}

const char *task_container(const json_t *task)
{
    return json_text(task, "Status.ContainerStatus.ContainerID");
}

/* A container that has yet to pass its health check is "starting", and is worth a look too. */
static bool has_running_container(const Snapshot *snapshot, const json_t *task)
{
    return *task_container(task) &&
           g_strv_contains(WORDS("starting", "running"), json_text(task, "Status.State")) &&
           snapshot_node(snapshot, json_text(task, "NodeID")) &&
           !json_text_is(snapshot_node(snapshot, json_text(task, "NodeID")), "Status.State",
                         "down");
}

/* Those that are ready come first, and those that are being stopped last. */
static int rank(const json_t *task)
{
    return !task_is_wanted(task) ? 2 : !json_text_is(task, "Status.State", "running");
}

static int by_rank_and_slot(const void *first, const void *second)
{
    const json_t *a = *(json_t *const *)first, *b = *(json_t *const *)second;
    int64_t slots = json_int(a, "Slot") - json_int(b, "Slot");
    return (rank(a) - rank(b)) ?: (slots > 0) - (slots < 0)
                                  ?: strcmp(json_text(a, "NodeID"), json_text(b, "NodeID"));
}

static bool passes(const Snapshot *snapshot, const json_t *task, const TaskFilter *filter)
{
    const json_t *node = snapshot_node(snapshot, json_text(task, "NodeID"));
    return (!filter->slot || json_int(task, "Slot") == filter->slot) &&
           (!filter->node || json_text_is(node, "Description.Hostname", filter->node) ||
            g_str_equal(object_id(node), filter->node));
}

static char *why_none_runs(const Snapshot *snapshot, const json_t *service)
{
    const json_t *spec = json_at(service, "Spec");
    if (service_mode(spec) == MODE_REPLICATED && !service_task_count(spec, snapshot->nodes))
        return g_strdup("it has 0 replicas");
    g_autoptr(Census) census = census_new(snapshot);
    g_autoptr(Rollout) rollout = rollout_new(snapshot, object_name(service), false);
    rollout_observe(rollout, census, 0);
    g_autofree char *trouble =
        rollout->culprit ? task_describe_trouble(snapshot, rollout->culprit) : NULL;
    return trouble && !strstr(rollout->summary, trouble)
               ? g_strconcat(rollout->summary, "; ", trouble, NULL)
               : g_strdup(rollout->summary);
}

static char *describe_places(const Snapshot *snapshot, const json_t *service,
                             const GPtrArray *tasks)
{
    GString *text = g_string_new(NULL);
    EACH (const json_t, task, tasks) {
        g_autofree char *title =
            task_title(service, task, snapshot_node(snapshot, json_text(task, "NodeID")));
        const json_t *node = snapshot_node(snapshot, json_text(task, "NodeID"));
        g_string_append_printf(text, "%s%s on %s", task_index ? ", " : "", title,
                               json_text(node, "Description.Hostname"));
    }
    return g_string_free(text, FALSE);
}

GPtrArray *service_running_tasks(const Snapshot *snapshot, const json_t *service,
                                 const TaskFilter *filter, GError **error)
{
    g_autoptr(GPtrArray) running = g_ptr_array_new(), chosen = g_ptr_array_new();
    JSON_EACH (task, snapshot_tasks(snapshot, service))
        if (has_running_container(snapshot, task))
            g_ptr_array_add(running, task);
    g_ptr_array_sort(running, by_rank_and_slot);
    EACH (json_t, task, running)
        if (passes(snapshot, task, filter))
            g_ptr_array_add(chosen, task);
    if (chosen->len)
        return g_steal_pointer(&chosen);

    g_autofree char *detail = running->len ? describe_places(snapshot, service, running)
                                           : why_none_runs(snapshot, service);
    if (running->len)
        fail(error, ERROR_NOT_FOUND, "%s has no such task running; it has %s", object_name(service),
             detail);
    else
        fail_as(error, ERROR_NOT_FOUND, DIAGNOSIS(PROBLEM_NOT_READY), "%s has no running task: %s",
                object_name(service), detail);
    return NULL;
}

static bool has_run(const json_t *task)
{
    return !task_is_alive(task) ||
           g_strv_contains(WORDS("starting", "running"), json_text(task, "Status.State"));
}

json_t *service_task_names(const Snapshot *snapshot, const json_t *service)
{
    json_t *names = json_object();
    json_auto_t *newest = json_object();
    JSON_EACH (task, snapshot_tasks(snapshot, service)) {
        g_autofree char *title =
            task_title(service, task, snapshot_node(snapshot, json_text(task, "NodeID")));
        json_object_set_new(names, object_id(task),
                            json_sprintf("%s.%.*s", title, SHORT_TASK_ID, object_id(task)));
        const char *rival = json_text(json_object_get(newest, title), "CreatedAt");
        if (has_run(task) && strcmp(json_text(task, "CreatedAt"), rival) >= 0)
            json_object_set(newest, title, task);
    }
    JSON_EACH_MEMBER (title, task, newest)
        json_object_set_new(names, object_id(task), json_string(title));
    return names;
}
