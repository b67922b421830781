#include "swarm/apply/read_cluster.h"

#include "docker/config_filter.h"

typedef struct {
    Engine *engine;
    const Reading *reading;
    Snapshot *snapshot;
    GError *error; /* the first */
    ConfigFilter filter;
} Reader;

typedef struct {
    Reader *reader;
    const char *name;
    ReadParts part;
} List;

static bool is_list_of_objects(const json_t *list, ReadParts part)
{
    JSON_EACH (item, list) {
        bool named =
            part >= READ_NODES || *json_text(item, part == READ_NETWORKS ? "Name" : "Spec.Name");
        if (!named || !*json_text(item, part == READ_NETWORKS ? "Id" : "ID"))
            return false;
    }
    return json_is_array(list);
}

static void take_list(const List *list, const EngineReply *reply)
{
    Snapshot *snapshot = list->reader->snapshot;
    const Reading *reading = list->reader->reading;
    if (list->part == READ_NODES) {
        json_array_extend(snapshot->nodes, reply->json);
    } else if (list->part == READ_ATTACHMENTS) {
        snapshot_add_attachments(snapshot, reply->json);
    } else if (list->part == READ_TASKS) {
        snapshot_add_tasks(snapshot, reply->json);
        snapshot->time = reply->time;
    } else {
        snapshot_add(snapshot, (Kind)g_bit_nth_lsf(list->part, -1), reply->json);
    }
    if (list->part == READ_SECRETS && reading->on_secrets)
        reading->on_secrets(snapshot, reading->data);
}

static void on_list(const EngineReply *reply, void *data)
{
    const List *list = data;
    Reader *reader = list->reader;
    if (reader->error)
        return;
    if (reply->error) {
        reader->error = g_error_copy(reply->error);
        if (reply->error->code == ERROR_REFUSED || reply->error->code == ERROR_NOT_FOUND)
            g_prefix_error(&reader->error,
                           "the engine at %s does not list its %s; check its health and its log: ",
                           engine_name(reader->engine), list->name);
    } else if (!is_list_of_objects(reply->json, list->part)) {
        g_autofree char *what = g_strdup_printf("its list of %s is not one", list->name);
        engine_protocol_error(reader->engine, what, &reader->error);
    } else {
        take_list(list, reply);
    }
}

char *engine_filtered_path(const char *collection, const char *filter, const char *value)
{
    json_auto_t *filters = json_pack("{s[s]}", filter, value);
    g_autofree char *text = json_format(filters, JSON_COMPACT);
    g_autofree char *escaped = g_uri_escape_string(text, NULL, FALSE);
    return g_strconcat("/", collection, "?filters=", escaped, NULL);
}

char *engine_stack_path(const char *collection, const char *stack)
{
    g_autofree char *label = g_strconcat(LABEL_STACK "=", stack, NULL);
    return engine_filtered_path(collection, "label", label);
}

char *engine_tasks_path(const char *service)
{
    return engine_filtered_path("tasks", "service", service);
}

static char *path_of(const List *list)
{
    const Reading *reading = list->reader->reading;
    if (reading->label && list->part != READ_NODES)
        return engine_filtered_path(list->name, "label", reading->label);
    bool own = list->part == READ_TASKS || (list->part == READ_SERVICES && reading->own_services);
    if (own && reading->service)
        return engine_filtered_path(list->name, list->part == READ_TASKS ? "service" : "name",
                                    reading->service);
    if (own && reading->stack)
        return engine_stack_path(list->name, reading->stack);
    return list->part == READ_ATTACHMENTS
               ? engine_filtered_path(list->name, "runtime", "attachment")
               : g_strconcat("/", list->name, NULL);
}

static void ask_list(List *list)
{
    const Reading *reading = list->reader->reading;
    g_autofree char *path = path_of(list);
    EngineRequest request = {.path = path, .delay = reading->delay};
    if (list->part == READ_CONFIGS && reading->needs_content)
        request.filter = (HttpFilter){config_filter_append, &list->reader->filter};
    engine_send(list->reader->engine, &request, on_list, list);
}

static void on_network(const EngineReply *reply, void *snapshot)
{
    json_auto_t *list = json_pack("[O*]", reply->error ? NULL : reply->json);
    if (is_list_of_objects(list, READ_NETWORKS))
        snapshot_add(snapshot, KIND_NETWORK, list);
}

/* The swarm's own "host" and "bridge" are in no list, so each costs a request if it is used. */
static void name_networks(Engine *engine, Snapshot *snapshot)
{
    json_auto_t *unknown = snapshot_name_networks(snapshot);
    if (json_is_blank(unknown))
        return;
    JSON_EACH_MEMBER (id, value, unknown) {
        g_autofree char *path = engine_path("networks", id, NULL);
        engine_send(engine, &(EngineRequest){.path = path}, on_network, snapshot);
    }
    engine_run(engine);
    json_decref(snapshot_name_networks(snapshot));
}

bool engine_read(Engine *engine, const Reading *reading, Snapshot *snapshot, GError **error)
{
    Reader reader = {engine, reading, snapshot, .filter = {reading->needs_content, reading->data}};
    /* Secrets go first, for on_secrets. */
    List lists[] = {
        {&reader, "secrets", READ_SECRETS},   {&reader, "services", READ_SERVICES},
        {&reader, "tasks", READ_TASKS},       {&reader, "networks", READ_NETWORKS},
        {&reader, "configs", READ_CONFIGS},   {&reader, "nodes", READ_NODES},
        {&reader, "tasks", READ_ATTACHMENTS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        if (reading->parts & lists[i].part)
            ask_list(&lists[i]);
    engine_run(engine);
    if (reader.error) {
        g_propagate_error(error, reader.error);
        return false;
    }
    if (reading->parts & READ_NETWORKS)
        name_networks(engine, snapshot);
    return engine_check_cancel(engine, error);
}

void engine_read_ahead(Engine *engine)
{
    engine_send_ahead(engine, "/services");
    engine_send_ahead(engine, "/info"); /* checks of images wait for it */
}
