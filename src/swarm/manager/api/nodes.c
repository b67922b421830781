/* Nodes. A swarm keeps its last manager, and a node is removed only once it has left. */
#include "swarm/manager/api/admission.h"
#include "swarm/manager/api/normalize.h"
#include "swarm/manager/forecast.h"
#include "swarm/manager/task_store.h"
#include "swarm/spec/constraint.h"

static json_t *find_node(const Manager *manager, const char *reference, Refusal *refusal)
{
    json_t *named = NULL;
    JSON_EACH_MEMBER (id, node, manager->nodes) {
        if (g_str_equal(id, reference))
            return node;
        if (!json_text_is(node, "Description.Hostname", reference))
            continue;
        if (named) {
            refuse_invalid(refusal, "", "more than one node is called %s; give an ID", reference);
            return NULL;
        }
        named = node;
    }
    return named ?: store_find_prefix(manager->nodes, "node", reference, refusal);
}

const json_t *manager_find_node(const Manager *manager, const char *reference, Refusal *refusal)
{
    return find_node(manager, reference, refusal);
}

/* A node that no longer meets a constraint loses the task. Platforms are not checked again. */
static void note_change(Manager *manager, json_t *node)
{
    store_drop_indexes(manager);
    store_touch(manager, node);
    store_set_all_due(manager, manager->objects[KIND_SERVICE].by_id);
    if (json_text_is(node, "Spec.Availability", "pause"))
        return;
    JSON_EACH_MEMBER (id, service, manager->objects[KIND_SERVICE].by_id)
        EACH (Task, task, tasks_of(manager, id))
            if (task_is_live(task) && g_strcmp0(task->node_id, object_id(node)) == 0 &&
                !constraints_admit(json_at(service, "Spec." PATH_CONSTRAINTS), node))
                task_set_desired(manager, task, TASK_SHUTDOWN);
}

void manager_report_node(Manager *manager, const json_t *node)
{
    json_t *known = json_object_get(manager->nodes, object_id(node));
    json_t *reported = json_deep_copy(node);
    if (known) {
        json_put(reported, "Spec", json_incref(json_at(known, "Spec")));
        json_put(reported, "CreatedAt", json_incref(json_at(known, "CreatedAt")));
    }
    json_object_set_new(manager->nodes, object_id(node), reported);
    note_change(manager, reported);
}

static bool is_manager(const json_t *node)
{
    return json_text_is(node, "Spec.Role", "manager");
}

static bool has_other_manager(const Manager *manager, const json_t *node)
{
    JSON_EACH_MEMBER (id, other, manager->nodes)
        if (other != node && is_manager(other))
            return true;
    return false;
}

bool manager_update_node(Manager *manager, const Update *update, Refusal *refusal)
{
    json_auto_t *spec = normalize_node(manager->hooks.api, update->spec, refusal);
    if (spec && (!json_at(spec, "Role") || !json_at(spec, "Availability")))
        return refuse_invalid(refusal, "", "a node's spec needs a Role and an Availability");
    json_t *node = spec ? find_node(manager, update->reference, refusal) : NULL;
    if (!node)
        return false;
    if (is_manager(node) && json_text_is(spec, "Role", "worker") &&
        !has_other_manager(manager, node))
        return refuse_invalid(refusal, "Role", "it is the last manager; promote another first");
    if (!admission_check_version(node, update, refusal))
        return false;
    json_put(node, "Spec", json_incref(spec));
    note_change(manager, node);
    return true;
}

static void forget_node(Manager *manager, const json_t *node)
{
    store_drop_indexes(manager);
    JSON_EACH_MEMBER (id, service, manager->objects[KIND_SERVICE].by_id)
        EACH (Task, task, tasks_of(manager, id))
            if (task->state <= TASK_RUNNING && g_strcmp0(task->node_id, object_id(node)) == 0)
                task_set_state(manager, task, TASK_ORPHANED);
    store_note_change(manager, object_id(node), "");
    json_object_del(manager->nodes, object_id(node));
}

bool manager_remove_node(Manager *manager, const char *reference, bool force, Refusal *refusal)
{
    json_auto_t *node = json_incref(find_node(manager, reference, refusal));
    if (!node)
        return false;
    if (is_manager(node))
        return refuse_invalid(refusal, "", "%s is a manager; demote it first", reference);
    if (node_is_up(node) && !force)
        return refuse_invalid(refusal, "", "%s is up; have it leave first, or use force",
                              reference);
    forget_node(manager, node);
    return true;
}

void manager_assume_node(Manager *manager, const char *id, const json_t *node)
{
    json_auto_t *known = json_incref(json_object_get(manager->nodes, id));
    if (node) {
        json_object_set_new(manager->nodes, id, json_copy((json_t *)node));
        note_change(manager, json_object_get(manager->nodes, id));
    } else if (known) {
        forget_node(manager, known);
    }
}
