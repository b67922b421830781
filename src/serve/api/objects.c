/* The API's routes for services, tasks, nodes, networks, secrets and configs. */
#include "serve/api/internal.h"

#include "base/text.h"

static bool is_collection(const ApiCall *call, const char *collection)
{
    return g_str_equal(call->collection, collection);
}

/* Uses Docker's wording for the errors that clients match by text. Returns false. */
static bool rephrase(ApiCall *call)
{
    Refusal *refusal = &call->refusal;
    g_autofree char *original = g_steal_pointer(&refusal->message);
    g_autofree char *kind = g_strndup(call->collection, strlen(call->collection) - 1);
    if (refusal->status == REFUSED_NOT_FOUND && *call->reference && !*refusal->path)
        refusal->message = g_strdup_printf("%s %s not found", kind, call->reference);
    else if (refusal->status != REFUSED_TAKEN || !g_str_equal(refusal->path, "Name"))
        refusal->message = g_steal_pointer(&original);
    else if (call->kind == KIND_NETWORK)
        refusal->message =
            g_strdup_printf("network with name %s already exists", json_text(call->body, "Name"));
    else
        refusal->message =
            g_strdup_printf("name conflicts with an existing object: %s %s already exists", kind,
                            json_text(call->body, "Name"));
    return false;
}

/* The Engine API has a network's spec at the top level, with defaults for absent members. */
static json_t *show_network(const json_t *network)
{
    json_t *shown = json_pack("{sssO*sbsbsbsbsbs{ss}sns{}}", "Id", object_id(network), "Created",
                              json_at(network, "CreatedAt"), "EnableIPv6", false, "Internal", false,
                              "Attachable", false, "Ingress", false, "ConfigOnly", false,
                              "ConfigFrom", "Network", "", "Containers", "Options");
    json_put(shown, "IPAM", json_pack("{sssns[]}", "Driver", "default", "Options", "Config"));
    json_auto_t *spec = json_deep_copy(json_at(network, "Spec"));
    json_object_update_recursive(shown, spec);
    return shown;
}

static void write_services(const ApiCall *call, const json_t *services)
{
    GString *body = g_string_append_c(call->response->whole.body, '[');
    bool with_status = target_flag(call->target, "status");
    JSON_EACH (service, services) {
        g_string_append(body, service_index ? "," : "");
        g_string_append(body, state_service_text(call->api->state, service));
        if (!with_status)
            continue;
        json_auto_t *status = manager_service_status(call->manager, object_id(service));
        g_autofree char *text = json_format(status, JSON_COMPACT);
        g_string_append_printf(g_string_truncate(body, body->len - 1), ",\"ServiceStatus\":%s}",
                               text);
    }
    g_string_append(body, "]\n");
}

bool objects_list(ApiCall *call)
{
    json_auto_t *filters = target_filters(call->target, &call->refusal);
    JSON_EACH (name, is_collection(call, "tasks") ? json_at(filters, "service") : NULL)
        if (!manager_find(call->manager, KIND_SERVICE, json_text(name, ""), NULL))
            return refuse(&call->refusal, REFUSED_NOT_FOUND, "", "service %s not found",
                          json_text(name, ""));
    json_auto_t *list =
        filters ? manager_select(call->manager, call->collection, filters, &call->refusal) : NULL;
    if (list && call->kind == KIND_SERVICE) {
        write_services(call, list);
        return true;
    }
    JSON_EACH (network, call->kind == KIND_NETWORK ? list : NULL)
        json_array_set_new(list, network_index, show_network(network));
    return api_call_reply(call, g_steal_pointer(&list));
}

bool objects_get(ApiCall *call)
{
    json_auto_t *object =
        is_collection(call, "tasks")
            ? manager_get_task(call->manager, call->reference, &call->refusal)
        : is_collection(call, "nodes")
            ? json_deep_copy(manager_find_node(call->manager, call->reference, &call->refusal))
            : manager_get(call->manager, call->kind, call->reference,
                          target_flag(call->target, "insertDefaults"), &call->refusal);
    if (!object)
        return rephrase(call);
    return api_call_reply(call,
                          call->kind == KIND_NETWORK ? show_network(object) : json_incref(object));
}

static void store_credentials(const ApiCall *call, const json_t *object)
{
    const char *auth = call->request->registry_auth;
    if (call->kind == KIND_SERVICE && auth && *auth)
        state_store_credentials(call->api->state, object, auth);
}

bool objects_create(ApiCall *call)
{
    const json_t *created = manager_create(call->manager, call->kind, call->body, &call->refusal);
    if (!created)
        return rephrase(call);
    store_credentials(call, created);
    return api_call_reply(call, call->kind == KIND_NETWORK
                                    ? json_pack("{ssss}", "Id", object_id(created), "Warning", "")
                                    : json_pack("{ss}", "ID", object_id(created)));
}

bool objects_update(ApiCall *call)
{
    const char *version = target_parameter(call->target, "version"),
               *rollback = target_parameter(call->target, "rollback");
    Update update = {call->reference, 0, call->body, g_str_equal(rollback, "previous")};
    if (!g_ascii_string_to_signed(version, 10, 0, G_MAXINT64, &update.version, NULL))
        return refuse_invalid(&call->refusal, "",
                              "invalid version \"%s\": give the Version.Index that was read",
                              version);
    if (!g_strv_contains(WORDS("", "none", "previous"), rollback))
        return refuse_invalid(&call->refusal, "", "rollback is \"%s\", and must be previous",
                              rollback);

    if (is_collection(call, "nodes")
            ? !manager_update_node(call->manager, &update, &call->refusal)
            : !manager_update(call->manager, call->kind, &update, &call->refusal))
        return rephrase(call);
    if (call->kind != KIND_SERVICE)
        return true;
    /* In a rollback the sent spec is not applied, so its credentials are not stored. */
    if (!update.rollback)
        store_credentials(call, manager_find(call->manager, call->kind, call->reference, NULL));
    return api_call_reply(call, json_pack("{sn}", "Warnings"));
}

bool objects_remove(ApiCall *call)
{
    return (is_collection(call, "nodes")
                ? manager_remove_node(call->manager, call->reference,
                                      target_flag(call->target, "force"), &call->refusal)
                : manager_remove(call->manager, call->kind, call->reference, &call->refusal)) ||
           rephrase(call);
}
