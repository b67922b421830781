#include "swarm/nodes/reach.h"

#include "base/each.h"
#include "swarm/cluster/inventory.h"
#include "swarm/nodes/routes_internal.h"
#include "swarm/spec/object.h"

#define BY_FILE "the cluster file"

/* The search for one node's engine. */
typedef struct {
    json_t *node;
    Engine *engine;   /* NULL until it is found */
    Machine *machine; /* owns `engine`, if a route led to it */
    GString *tried;   /* a line for each way that failed */
} Search;

struct NodeEngines {
    Engine *manager;
    const DockerSettings *settings;
    ClusterSource source;
    json_t *info, *swarm; /* the manager's, once they are needed */
    GHashTable *searches; /* by the node's ID */

    /* The cluster file is read only when a node is not the manager. */
    ClusterFile *file;
    GError *file_error;
    GPtrArray *listed; /* a Machine for each of its nodes */
};

static void search_free(void *data)
{
    Search *search = data;
    json_decref(search->node);
    g_clear_pointer(&search->machine, machine_free);
    g_string_free(search->tried, TRUE);
    g_free(search);
}

NodeEngines *node_engines_new(Engine *manager, const DockerSettings *settings,
                              ClusterSource cluster_file)
{
    NodeEngines *engines = g_new(NodeEngines, 1);
    *engines = (NodeEngines){
        manager, settings, cluster_file,
        .searches = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, search_free),
        .listed = g_ptr_array_new_with_free_func(machine_free)};
    return engines;
}

void node_engines_free(NodeEngines *engines)
{
    if (!engines)
        return;
    g_hash_table_unref(engines->searches);
    g_ptr_array_unref(engines->listed);
    cluster_file_free(engines->file);
    g_clear_error(&engines->file_error);
    json_decref(engines->info);
    json_decref(engines->swarm);
    g_free(engines);
}

/* An engine in no swarm has an empty ID, which must match nothing. */
static bool is_engine_of(const json_t *info, const json_t *node)
{
    return *object_id(node) && json_text_is(info, "Swarm.NodeID", object_id(node));
}

/* Takes the machine's engine if it is the right one, and else notes why not. */
static bool consider(Search *search, const char *way, const Machine *machine)
{
    if (is_engine_of(machine->info, search->node))
        search->engine = machine->engine;
    else if (!machine->info)
        g_string_append_printf(search->tried, "\n%s: %s", way, machine->error->message);
    else
        g_string_append_printf(search->tried, "\n%s: the engine at %s is not this node's", way,
                               engine_name(machine->engine));
    return search->engine != NULL;
}

static void keep_reply(const EngineReply *reply, void *into)
{
    json_replace(into, json_incref(reply->json));
}

/* A failure here leaves the other ways open. */
static void ask_manager(NodeEngines *engines, const json_t *nodes)
{
    bool any_manager = false;
    JSON_EACH (node, nodes)
        any_manager |= json_at(node, "ManagerStatus") != NULL;
    if (any_manager && !engines->info)
        engine_send(engines->manager, &(EngineRequest){.path = "/info"}, keep_reply,
                    &engines->info);
    if (!engines->swarm)
        engine_send(engines->manager, &(EngineRequest){.path = "/swarm"}, keep_reply,
                    &engines->swarm);
    engine_run(engines->manager);
}

static bool read_file(NodeEngines *engines)
{
    if (engines->file || engines->file_error)
        return engines->file != NULL;
    g_autoptr(Diagnostics) found = diagnostics_new();
    const ClusterSource *source = &engines->source;
    engines->file = cluster_file_load(
        source->path, source->root ? source->variables : engines->settings->environment, found);
    if (engines->file && source->root)
        cluster_file_check_confined(engines->file, source->root, found);
    if (found->errors)
        g_clear_pointer(&engines->file, cluster_file_free);
    JSON_EACH_MEMBER (name, entry, engines->file ? json_at(engines->file->model, "nodes") : NULL)
        g_ptr_array_add(engines->listed, machine_new(name, entry));
    EACH (const Diagnostic, problem, found->items) {
        g_autofree char *place = position_format(problem->position);
        if (problem->severity == SEVERITY_ERROR && !engines->file_error)
            fail_as(&engines->file_error, ERROR_INVALID, DIAGNOSIS(problem->code), "%s: %s",
                    place ?: BY_FILE, problem->message);
    }
    return engines->file != NULL;
}

static void reach_listed(void *item, void *data)
{
    Machine *machine = item;
    const NodeEngines *engines = data;
    if (!machine->info && !machine->error)
        machine_reach(machine, &(MachineAccess){engines->settings, engine_timeout(engines->manager),
                                                engine_cancel(engines->manager)});
}

static Machine *likeliest_listed(const NodeEngines *engines, const json_t *node)
{
    Machine *best = NULL;
    int most = 0;
    EACH (Machine, machine, engines->listed) {
        int likeness = inventory_likeness(engines->swarm, machine, node);
        best = likeness > most ? machine : best;
        most = MAX(most, likeness);
    }
    return best;
}

/* A file does not hold IDs. All its machines are asked only for a node that none is like. */
static void search_file(NodeEngines *engines, const GPtrArray *searches)
{
    g_autoptr(GPtrArray) likely = g_ptr_array_new(), unknown = g_ptr_array_new();
    g_autoptr(GPtrArray) distinct = g_ptr_array_new();
    EACH (const Search, search, searches) {
        Machine *machine = likeliest_listed(engines, search->node);
        g_ptr_array_add(likely, machine);
        if (machine && !g_ptr_array_find(distinct, machine, NULL))
            g_ptr_array_add(distinct, machine);
    }
    threads_finish(batch_start(distinct, reach_listed, engines));
    EACH (Search, search, searches) {
        const Machine *machine = likely->pdata[search_index];
        if (!machine || (machine->info && !is_engine_of(machine->info, search->node)))
            g_ptr_array_add(unknown, search);
        else
            consider(search, BY_FILE, machine);
    }
    if (unknown->len)
        threads_finish(batch_start(engines->listed, reach_listed, engines));
    EACH (Search, search, unknown) {
        EACH (const Machine, machine, engines->listed)
            if (is_engine_of(machine->info, search->node))
                search->engine = machine->engine;
        if (search->engine)
            continue;
        g_string_append(search->tried, "\n" BY_FILE ": no engine that answers is this node's");
        EACH (const Machine, machine, engines->listed)
            if (!machine->info)
                consider(search, BY_FILE, machine);
    }
}

static void search_routes(void *item, void *data)
{
    Search *search = item;
    const NodeEngines *engines = data;
    RouteOrigin origin = {engines->manager, engines->settings};
    json_auto_t *routes = routes_to_node(engines->manager, engines->swarm, search->node);
    JSON_EACH (route, routes) {
        const char *way = json_text(route, "name");
        if (search->engine)
            break;
        if (json_at(route, "refusal")) {
            g_string_append_printf(search->tried, "\n%s: %s", way, json_text(route, "refusal"));
            continue;
        }
        search->machine = machine_new(way, NULL);
        search->machine->remembered = json_incref(route);
        machine_reach(search->machine, &(MachineAccess){.connect = route_connect, .data = &origin});
        if (!consider(search, way, search->machine))
            g_clear_pointer(&search->machine, machine_free);
    }
}

void node_engines_connect(NodeEngines *engines, const json_t *nodes)
{
    /* Only here can another coroutine run, so none sees a search that is half done. */
    ask_manager(engines, nodes);

    g_autoptr(GPtrArray) others = g_ptr_array_new();
    JSON_EACH (node, nodes) {
        if (g_hash_table_contains(engines->searches, object_id(node)))
            continue;
        Search *search = g_new(Search, 1);
        *search = (Search){json_incref(node), .tried = g_string_new(NULL)};
        g_hash_table_insert(engines->searches, g_strdup(object_id(node)), search);
        if (is_engine_of(engines->info, node))
            search->engine = engines->manager;
        else
            g_ptr_array_add(others, search);
    }
    if (!others->len || (engines->source.path && !read_file(engines)))
        return;
    if (engines->file)
        search_file(engines, others);
    threads_finish(batch_start(others, search_routes, engines));
}

Engine *node_engine(NodeEngines *engines, const json_t *node, GError **error)
{
    if (!g_hash_table_contains(engines->searches, object_id(node))) {
        json_auto_t *one = json_pack("[O]", node);
        node_engines_connect(engines, one);
    }
    const Search *search = g_hash_table_lookup(engines->searches, object_id(node));
    if (search->engine || !engine_check_cancel(engines->manager, error))
        return search->engine;
    if (engines->file_error)
        g_propagate_error(error, g_error_copy(engines->file_error));
    else
        fail_as(error, ERROR_UNREACHABLE,
                DIAGNOSIS(.remedy = engines->source.path ? REMEDY_NONE : REMEDY_GIVE_CLUSTER_FILE),
                "cannot reach the engine of the node %s:%s",
                json_text_or(node, "Description.Hostname", object_id(node)), search->tried->str);
    return NULL;
}
