/* Lists, and their filters. An object must pass every filter, by one of its values. */
#include "swarm/manager/store.h"
#include "swarm/manager/task.h"
#include "swarm/manager/task_json.h"

typedef bool Match(const Manager *manager, const json_t *found, const char *value);

typedef struct {
    const char *collections; /* those that support this filter */
    const char *name;
    const char *path; /* of the value that it tests */
    Match *match;
} Filter;

static bool is_same(G_GNUC_UNUSED const Manager *manager, const json_t *found, const char *value)
{
    return json_text_is(found, "", value);
}

static bool starts_with(G_GNUC_UNUSED const Manager *manager, const json_t *found,
                        const char *value)
{
    return g_str_has_prefix(json_text(found, ""), value);
}

static bool starts_in_any_case(G_GNUC_UNUSED const Manager *manager, const json_t *found,
                               const char *value)
{
    return g_ascii_strncasecmp(json_text(found, ""), value, strlen(value)) == 0;
}

/* "KEY" and "KEY=" both ask only that the label be there. */
static bool has_label(G_GNUC_UNUSED const Manager *manager, const json_t *labels, const char *value)
{
    size_t length = strcspn(value, "=");
    const json_t *label = json_object_getn(labels, value, length);
    const char *wanted = value + length + (value[length] == '=');
    return label && (!*wanted || json_text_is(label, "", wanted));
}

static bool has_mode(G_GNUC_UNUSED const Manager *manager, const json_t *spec, const char *value)
{
    return g_str_equal(mode_name(service_mode(spec)), value);
}

static bool is_service(const Manager *manager, const json_t *id, const char *value)
{
    return json_same(id, json_at(store_find(manager, KIND_SERVICE, value, NULL), "ID"));
}

static bool is_node(const Manager *manager, const json_t *id, const char *value)
{
    return id && json_same(id, json_at(manager_find_node(manager, value, NULL), "ID"));
}

/* Docker's client uses this filter to follow an update. */
static bool is_up_to_date(const Manager *manager, const json_t *id, const char *value)
{
    const Task *task = g_hash_table_lookup(manager->task_ids, json_text(id, ""));
    const json_t *service = store_get(manager, KIND_SERVICE, task->service_id);
    return !g_str_equal(value, "true") || (service && !task_is_dirty(manager, task, service));
}

static bool has_membership(G_GNUC_UNUSED const Manager *manager, G_GNUC_UNUSED const json_t *node,
                           const char *value)
{
    return g_ascii_strcasecmp(value, "accepted") == 0;
}

static bool has_network_type(G_GNUC_UNUSED const Manager *manager, const json_t *name,
                             const char *value)
{
    return g_str_equal(value, network_is_predefined(json_text(name, "")) ? "builtin" : "custom");
}

static const Filter table[] = {
    {"networks secrets configs services nodes tasks", "id", "ID", starts_with},
    {"networks secrets configs services", "label", "Spec.Labels", has_label},
    {"networks services", "name", "Spec.Name", starts_with},
    {"secrets configs", "name", "Spec.Name", starts_in_any_case},
    {"networks secrets configs services", "names", "Spec.Name", is_same},
    {"networks", "driver", "Spec.Driver", is_same},
    {"networks", "scope", "Spec.Scope", is_same},
    {"networks", "type", "Spec.Name", has_network_type},
    {"services", "mode", "Spec", has_mode},
    {"services", "runtime", "Spec.TaskTemplate.Runtime", is_same},
    {"nodes", "name", "Description.Hostname", starts_with},
    {"nodes", "role", "Spec.Role", is_same},
    {"nodes", "membership", "", has_membership},
    {"nodes", "label", "Description.Engine.Labels", has_label},
    {"nodes", "node.label", "Spec.Labels", has_label},
    {"tasks", "name", "Name", starts_with},
    {"tasks", "label", "Labels", has_label},
    {"tasks", "service", "ServiceID", is_service},
    {"tasks", "node", "NodeID", is_node},
    {"tasks", "desired-state", "DesiredState", is_same},
    {"tasks", "runtime", "Spec.Runtime", is_same},
    {"tasks", "_up-to-date", "ID", is_up_to_date},
};

static const Filter *find_filter(const char *collection, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        if (strstr(table[i].collections, collection) && g_str_equal(table[i].name, name))
            return &table[i];
    return NULL;
}

/* Labels are the exception: an object needs all of them. */
static bool passes(const Manager *manager, const Filter *filter, const json_t *values,
                   const json_t *object)
{
    size_t matched = 0;
    JSON_EACH (value, values)
        matched += filter->match(manager, json_at(object, filter->path), json_text(value, ""));
    return matched == json_array_size(values) || (matched && filter->match != has_label);
}

/* All the objects of a collection, or NULL if there is no such thing. */
static json_t *all_objects(const Manager *manager, const char *collection)
{
    json_auto_t *all = json_array();
    if (g_str_equal(collection, "tasks"))
        return tasks_to_json(manager);
    if (g_str_equal(collection, "nodes")) {
        JSON_EACH_MEMBER (id, node, manager->nodes)
            json_array_append(all, node);
        return g_steal_pointer(&all);
    }
    for (Kind kind = 0; kind < KINDS; kind++)
        if (g_str_equal(collection, kind_plural(kind))) {
            JSON_EACH_MEMBER (id, object, manager->objects[kind].by_id)
                json_array_append_new(all, kind == KIND_SECRET
                                               ? manager_get(manager, kind, id, false, NULL)
                                               : json_incref(object));
            return g_steal_pointer(&all);
        }
    return NULL;
}

json_t *manager_select(const Manager *manager, const char *collection, const json_t *filters,
                       Refusal *refusal)
{
    json_auto_t *all = all_objects(manager, collection);
    if (!all) {
        refuse(refusal, REFUSED_NOT_FOUND, "", "there is no list of \"%s\"", collection);
        return NULL;
    }
    json_auto_t *asked = json_deep_copy(filters) ?: json_object();
    JSON_EACH_MEMBER (name, values, asked)
        if (!find_filter(collection, name) || !json_is_array(values)) {
            refuse_invalid(refusal, "", "%s have no filter \"%s\" that takes this", collection,
                           name);
            return NULL;
        }
    if (find_filter(collection, "runtime") && json_is_blank(json_at(asked, "runtime")))
        json_put(asked, "runtime", json_pack("[s]", "container"));

    json_t *list = json_array();
    JSON_EACH (object, all) {
        bool listed = true;
        JSON_EACH_MEMBER (name, values, asked)
            listed = listed && passes(manager, find_filter(collection, name), values, object);
        if (listed)
            json_array_append(list, object);
    }
    return list;
}

json_t *manager_list(const Manager *manager, const char *collection, const json_t *filters,
                     Refusal *refusal)
{
    json_auto_t *selected = manager_select(manager, collection, filters, refusal);
    return json_deep_copy(selected);
}
