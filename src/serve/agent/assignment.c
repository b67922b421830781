#include "serve/agent/assignment.h"

#include "base/text.h"
#include "swarm/spec/service.h"

#include <inttypes.h>

bool task_should_run(const json_t *task)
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

static json_t *describe_attachment(const json_t *network, json_t *aliases)
{
    return json_pack("{sssOso*}", "ID", object_id(network), "Spec", json_at(network, "Spec"),
                     "Aliases", aliases);
}

static void add_networks(const Manager *manager, const json_t *spec, json_t *assignment)
{
    const char *name = json_text(spec, "Name");
    json_t *networks = json_ensure_array(assignment, "Networks");
    bool has_gateway = false;
    JSON_EACH (attachment, json_at(spec, PATH_NETWORKS) ?: json_at(spec, "Networks")) {
        const char *target = json_text(attachment, "Target");
        const json_t *network = manager_find(manager, KIND_NETWORK, target, NULL);
        if (!network) {
            json_put(assignment, "Fault", json_sprintf("network %s not found", target));
            continue;
        }
        if (g_str_equal(object_name(network), "host"))
            return;
        json_t *aliases = json_pack("[ss+]", name, "tasks.", name);
        json_array_extend(aliases, json_at(attachment, "Aliases"));
        bool is_gateway = !has_gateway && !json_flag(network, "Spec.Internal");
        json_array_insert_new(networks, is_gateway ? 0 : json_array_size(networks),
                              describe_attachment(network, aliases));
        has_gateway |= is_gateway;
    }
    /* As in Swarm, a published port needs a network that is not internal. */
    if (!has_gateway && (json_is_blank(networks) || json_at(spec, PATH_PORTS)))
        json_array_insert_new(
            networks, 0,
            describe_attachment(manager_find(manager, KIND_NETWORK, "bridge", NULL), NULL));
}

static void add_files(const Manager *manager, Kind kind, const json_t *spec, json_t *assignment)
{
    const Reference *reference = service_reference(kind);
    JSON_EACH (use, json_at(spec, reference->list)) {
        const json_t *file = manager_find(manager, kind, json_text(use, reference->id), NULL);
        const char *name = json_text(use, reference->name);
        if (!file)
            json_put(assignment, "Fault", json_sprintf("%s %s not found", kind_name(kind), name));
        else if (json_at(use, "File"))
            json_array_append_new(json_ensure_array(assignment, "Files"),
                                  json_pack("{sssssOsssO*}", "Kind", kind_name(kind), "Name", name,
                                            "File", json_at(use, "File"), "Data",
                                            json_text(file, "Spec.Data"), "Templating",
                                            json_at(file, "Spec.Templating.Name")));
    }
}

json_t *assignment_new(const State *state, const json_t *task)
{
    const json_t *spec = json_at(task, "Spec");
    json_auto_t *assignment = json_pack(
        "{sOsoss*}", "Task", task, "Context", make_context(state, task), "Auth",
        state_find_credentials(state, json_text(task, "ServiceID"), json_text(spec, PATH_IMAGE)));
    json_put(assignment, "Name", json_incref(json_at(assignment, "Context.Task.Name")));
    add_networks(state->manager, spec, assignment);
    add_files(state->manager, KIND_SECRET, spec, assignment);
    add_files(state->manager, KIND_CONFIG, spec, assignment);
    return json_deep_copy(assignment);
}
