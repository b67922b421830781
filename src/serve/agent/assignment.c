#include "serve/agent/assignment.h"

#include "base/text.h"
#include "swarm/spec/service.h"

#include <inttypes.h>

bool assignment_task_should_run(const json_t *task)
{
    return g_strv_contains(WORDS("ready", "running", "complete"), json_text(task, "DesiredState"));
}

static json_t *make_context(const State *state, const json_t *task)
{
    const json_t *node = state_node(state);
    g_autofree char *slot = service_is_global(json_at(task, "Spec"))
                                ? g_strdup(object_id(node))
                                : g_strdup_printf("%" PRId64, json_int(task, "Slot"));
    return json_pack(
        "{s{sssssO*}s{sssssO*}s{sssoss}}", "Service", "ID", json_text(task, "ServiceID"), "Name",
        object_name(task), "Labels", json_at(task, "Spec.Labels"), "Node", "ID", object_id(node),
        "Hostname", json_text(node, "Description.Hostname"), "Platform",
        json_at(node, "Description.Platform"), "Task", "ID", object_id(task), "Name",
        json_sprintf("%s.%s.%s", object_name(task), slot, object_id(task)), "Slot", slot);
}

static void network_free(void *data)
{
    AssignedNetwork *network = data;
    g_free(network->id);
    json_decref(network->spec);
    json_decref(network->aliases);
    g_free(network);
}

static void file_free(void *data)
{
    AssignedFile *file = data;
    g_free(file->name);
    json_decref(file->target);
    g_free(file->data);
    g_free(file);
}

static void note_missing(Assignment *assignment, Kind kind, const char *name)
{
    g_free(assignment->error);
    assignment->error = g_strdup_printf("%s %s not found", kind_name(kind), name);
}

static void add_network(Assignment *assignment, const json_t *record, const json_t *aliases,
                        bool is_gateway)
{
    AssignedNetwork *network = g_new(AssignedNetwork, 1);
    *network = (AssignedNetwork){g_strdup(object_id(record)),
                                 json_deep_copy(json_at(record, "Spec")), json_deep_copy(aliases)};
    g_ptr_array_insert(assignment->networks, is_gateway ? 0 : -1, network);
}

static void add_networks(const Manager *manager, const json_t *spec, Assignment *assignment)
{
    const char *name = json_text(spec, "Name");
    bool has_gateway = false;
    JSON_EACH (attachment, json_at(spec, PATH_NETWORKS) ?: json_at(spec, "Networks")) {
        const char *target = json_text(attachment, "Target");
        const json_t *network = manager_find(manager, KIND_NETWORK, target, NULL);
        if (!network) {
            note_missing(assignment, KIND_NETWORK, target);
            continue;
        }
        if (g_str_equal(object_name(network), "host"))
            return;
        json_auto_t *aliases = json_pack("[ss+]", name, "tasks.", name);
        json_array_extend(aliases, json_at(attachment, "Aliases"));
        bool is_gateway = !has_gateway && !json_flag(network, "Spec.Internal");
        add_network(assignment, network, aliases, is_gateway);
        has_gateway |= is_gateway;
    }
    /* As in Swarm, a published port needs a network that is not internal. */
    if (!has_gateway && (!assignment->networks->len || json_at(spec, PATH_PORTS)))
        add_network(assignment, manager_find(manager, KIND_NETWORK, "bridge", NULL), NULL, true);
}

static void add_files(const Manager *manager, Kind kind, const json_t *spec, Assignment *assignment)
{
    const Reference *reference = service_reference(kind);
    JSON_EACH (use, json_at(spec, reference->list)) {
        const json_t *record = manager_find(manager, kind, json_text(use, reference->id), NULL);
        const char *name = json_text(use, reference->name);
        if (!record) {
            note_missing(assignment, kind, name);
        } else if (json_at(use, "File")) {
            AssignedFile *file = g_new(AssignedFile, 1);
            *file = (AssignedFile){
                .kind = kind,
                .name = g_strdup(name),
                .target = json_deep_copy(json_at(use, "File")),
                .data = g_strdup(json_text(record, "Spec.Data")),
                .is_template = json_at(record, "Spec.Templating.Name") != NULL,
            };
            g_ptr_array_add(assignment->files, file);
        }
    }
}

Assignment *assignment_new(const State *state, const json_t *task)
{
    const json_t *spec = json_at(task, "Spec");
    json_auto_t *context = make_context(state, task);
    Assignment *assignment = g_new(Assignment, 1);
    *assignment = (Assignment){
        .task = json_deep_copy(task),
        .context = json_deep_copy(context),
        .networks = g_ptr_array_new_with_free_func(network_free),
        .files = g_ptr_array_new_with_free_func(file_free),
        .registry_auth = g_strdup(state_find_credentials(state, json_text(task, "ServiceID"),
                                                         json_text(spec, PATH_IMAGE))),
    };
    assignment->name = json_text(assignment->context, "Task.Name");
    add_networks(state->manager, spec, assignment);
    add_files(state->manager, KIND_SECRET, spec, assignment);
    add_files(state->manager, KIND_CONFIG, spec, assignment);
    return assignment;
}

void assignment_free(Assignment *assignment)
{
    if (!assignment)
        return;
    json_decref(assignment->task);
    json_decref(assignment->context);
    g_ptr_array_unref(assignment->networks);
    g_ptr_array_unref(assignment->files);
    g_free(assignment->registry_auth);
    g_free(assignment->error);
    g_free(assignment);
}
