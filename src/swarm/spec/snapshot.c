#include "swarm/spec/snapshot.h"

#include "swarm/spec/service.h"

Snapshot *snapshot_new(int api)
{
    Snapshot *snapshot = g_new(Snapshot, 1);
    *snapshot = (Snapshot){.api = api,
                           .nodes = json_array(),
                           .tasks = json_object(),
                           .attached = json_object(),
                           .removing = json_array(),
                           .images = json_object(),
                           .fingerprints = json_object(),
                           .secret_matches = json_object(),
                           .built = json_object()};
    for (Kind kind = 0; kind < KINDS; kind++) {
        snapshot->objects[kind] = json_object();
        snapshot->in_force[kind] = json_object();
    }
    return snapshot;
}

void snapshot_free(Snapshot *snapshot)
{
    if (!snapshot)
        return;
    for (Kind kind = 0; kind < KINDS; kind++) {
        json_decref(snapshot->objects[kind]);
        json_decref(snapshot->in_force[kind]);
    }
    json_decref(snapshot->nodes);
    json_decref(snapshot->tasks);
    json_decref(snapshot->attached);
    json_decref(snapshot->removing);
    json_decref(snapshot->images);
    json_decref(snapshot->fingerprints);
    json_decref(snapshot->secret_matches);
    json_decref(snapshot->built);
    g_free(snapshot);
}

/* `take` is json_copy() or json_incref(). */
static Snapshot *without_objects(const Snapshot *snapshot, json_t *(*take)(json_t *))
{
    Snapshot *copy = g_new(Snapshot, 1);
    *copy = (Snapshot){.api = snapshot->api,
                       .time = snapshot->time,
                       .nodes = take(snapshot->nodes),
                       .tasks = take(snapshot->tasks),
                       .attached = take(snapshot->attached),
                       .removing = take(snapshot->removing),
                       .images = take(snapshot->images),
                       .fingerprints = take(snapshot->fingerprints),
                       .secret_matches = take(snapshot->secret_matches),
                       .built = take(snapshot->built)};
    for (Kind kind = 0; kind < KINDS; kind++) {
        copy->objects[kind] = json_object();
        copy->in_force[kind] = take(snapshot->in_force[kind]);
    }
    return copy;
}

Snapshot *snapshot_copy(const Snapshot *snapshot)
{
    Snapshot *copy = without_objects(snapshot, json_copy);
    for (Kind kind = 0; kind < KINDS; kind++)
        json_object_update(copy->objects[kind], snapshot->objects[kind]);
    return copy;
}

Snapshot *snapshot_copy_facts(const Snapshot *snapshot)
{
    return without_objects(snapshot, json_incref);
}

Snapshot *snapshot_view(const Snapshot *cluster)
{
    Snapshot *view = snapshot_new(cluster->api);
    view->time = cluster->time;
    json_replace(&view->nodes, json_incref(cluster->nodes));
    json_replace(&view->attached, json_incref(cluster->attached));
    json_replace(&view->removing, json_incref(cluster->removing));
    for (Kind kind = 0; kind < KINDS; kind++)
        json_replace(&view->objects[kind], json_incref(cluster->objects[kind]));
    return view;
}

GHashTable *snapshot_split_by_stack(const Snapshot *cluster)
{
    GHashTable *owned =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)snapshot_free);
    for (Kind kind = 0; kind < KINDS; kind++)
        JSON_EACH_MEMBER (name, object, cluster->objects[kind]) {
            const char *stack = object_label(object, LABEL_STACK);
            if (!g_hash_table_contains(owned, stack))
                g_hash_table_insert(owned, (char *)stack, snapshot_new(cluster->api));
            json_object_set(((Snapshot *)g_hash_table_lookup(owned, stack))->objects[kind], name,
                            object);
        }
    return owned;
}

json_t *snapshot_tasks_by_stack(const Snapshot *cluster)
{
    g_autoptr(GHashTable) services = g_hash_table_new(g_str_hash, g_str_equal);
    JSON_EACH_MEMBER (name, service, cluster->objects[KIND_SERVICE])
        g_hash_table_insert(services, (char *)object_id(service), service);

    json_t *by_stack = json_object();
    JSON_EACH_MEMBER (id, tasks, cluster->tasks) {
        /* A removed service's tasks last a while, and their containers have the label too. */
        const json_t *labelled = json_at(g_hash_table_lookup(services, id), "Spec")
                                     ?: json_at(json_array_get(tasks, 0), "Spec.ContainerSpec");
        json_object_set(json_ensure_object(by_stack, spec_label(labelled, LABEL_STACK)), id, tasks);
    }
    return by_stack;
}

static void add_network(Snapshot *snapshot, json_t *network)
{
    const char *name = json_text(network, "Name");
    bool in_swarm = json_text_is(network, "Scope", "swarm");

    /* In a list, the manager's networks have no Containers. One that has is a node's leftover. */
    if (in_swarm && json_at(network, "Containers") && json_text_is(network, "Driver", "overlay"))
        json_array_append_new(snapshot->removing, json_string(name));
    else if (in_swarm || !snapshot_find(snapshot, KIND_NETWORK, name))
        json_object_set_new(snapshot->objects[KIND_NETWORK], name,
                            json_pack("{sssO}", "ID", json_text(network, "Id"), "Spec", network));
}

void snapshot_add(Snapshot *snapshot, Kind kind, const json_t *list)
{
    JSON_EACH (object, list) {
        if (kind == KIND_NETWORK)
            add_network(snapshot, object);
        else
            json_object_set(snapshot->objects[kind], object_name(object), object);
    }
}

void snapshot_add_tasks(Snapshot *snapshot, const json_t *list)
{
    JSON_EACH (task, list)
        json_array_append(json_ensure_array(snapshot->tasks, json_text(task, "ServiceID")), task);
}

void snapshot_add_attachments(Snapshot *snapshot, const json_t *list)
{
    JSON_EACH (task, list)
        JSON_EACH (attachment, task_is_wanted(task) ? json_at(task, "NetworksAttachments") : NULL)
            json_object_set(
                json_ensure_object(snapshot->attached, json_text(attachment, "Network.Spec.Name")),
                json_text(task, "Spec.NetworkAttachmentSpec.ContainerID"), json_true());
}

typedef struct {
    const Snapshot *snapshot;
    json_t *names; /* by ID */
    json_t *unknown;
} Naming;

static void name_references(const Naming *naming, json_t *template)
{
    json_t *credentials = json_at(template, "ContainerSpec.Privileges.CredentialSpec");
    JSON_EACH (config, credentials ? json_at(template, "ContainerSpec.Configs") : NULL)
        if (json_same(json_at(config, "ConfigID"), json_at(credentials, "Config")))
            json_object_set(credentials, "Config", json_at(config, "ConfigName"));

    JSON_EACH (attachment, json_at(template, "Networks")) {
        const char *target = json_text(attachment, "Target");
        json_t *name = json_object_get(naming->names, target);
        if (name)
            json_put(attachment, "Target", json_incref(name));
        else if (naming->unknown && !snapshot_find(naming->snapshot, KIND_NETWORK, target))
            json_object_set_new(naming->unknown, target, json_true());
    }
}

json_t *snapshot_name_networks(Snapshot *snapshot)
{
    json_auto_t *names = json_object();
    JSON_EACH_MEMBER (name, network, snapshot->objects[KIND_NETWORK])
        json_object_set_new(names, object_id(network), json_string(name));

    const Naming current = {snapshot, names, json_object()}, past = {snapshot, names, NULL};
    JSON_EACH_MEMBER (name, service, snapshot->objects[KIND_SERVICE]) {
        name_references(&current, json_at(service, "Spec.TaskTemplate"));
        name_references(&past, json_at(service, "PreviousSpec.TaskTemplate"));
        JSON_EACH (task, snapshot_tasks(snapshot, service))
            name_references(&past, json_at(task, "Spec"));
    }
    return current.unknown;
}

json_t *snapshot_find(const Snapshot *snapshot, Kind kind, const char *name)
{
    return json_object_get(snapshot->objects[kind], name);
}

json_t *snapshot_node(const Snapshot *snapshot, const char *id)
{
    JSON_EACH (node, snapshot->nodes)
        if (g_str_equal(object_id(node), id))
            return node;
    return NULL;
}

json_t *snapshot_versions(const Snapshot *snapshot, Kind kind, const char *stack)
{
    json_t *versions = json_object();
    JSON_EACH_MEMBER (name, object, snapshot->objects[kind]) {
        const char *logical = object_label(object, LABEL_VERSION_OF);
        if (object_in_stack(object, stack) && !object_is_bookkeeping(object))
            json_array_append(json_ensure_array(versions, *logical ? logical : name), object);
    }
    return versions;
}

json_t *snapshot_version_in_use(const Snapshot *snapshot, Kind kind, const json_t *versions)
{
    json_auto_t *uses = json_object();
    if (json_array_size(versions) > 1)
        JSON_EACH_MEMBER (name, service, snapshot->objects[KIND_SERVICE])
            service_note_uses(json_at(service, "Spec"), kind, uses);

    json_t *newest = NULL, *newest_used = NULL;
    JSON_EACH (version, versions) {
        if (object_version(version) >= object_version(newest))
            newest = version;
        if (object_version(version) >= object_version(newest_used) &&
            json_object_get(uses, object_name(version)))
            newest_used = version;
    }
    return newest_used ?: newest;
}

json_t *snapshot_tasks(const Snapshot *snapshot, const json_t *service)
{
    return json_object_get(snapshot->tasks, object_id(service));
}

bool snapshot_task_may_run(const Snapshot *snapshot, const json_t *task)
{
    /* A global service's task that was never placed has a node, but stays pending for ever. */
    return (task_is_placed(task) || task_is_wanted(task)) &&
           node_is_up(snapshot_node(snapshot, json_text(task, "NodeID")));
}

bool snapshot_has_stopping_tasks(const Snapshot *snapshot)
{
    JSON_EACH_MEMBER (service, tasks, snapshot->tasks)
        JSON_EACH (task, tasks)
            if (!task_is_wanted(task) && snapshot_task_may_run(snapshot, task))
                return true;
    return false;
}
