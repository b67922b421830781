#include "provider/plugin/protocol.h"

#include "base/each.h"
#include "provider/framework/remedies.h"
#include "provider/framework/wording.h"
#include "provider/plugin/plugin.pb-c.h"
#include "provider/plugin/protobuf.h"

#include <inttypes.h>

#define SERVICE "/tfplugin6.Provider/"

enum { WIRE_ERROR = 1, WIRE_WARNING = 2 };

typedef struct {
    Call call;
    const json_t *request;
    json_t *reply;
} Exchange;

static bool perform(Operation *operation, Call *call, GError **error)
{
    return (!operation || operation(call, error)) && !call->problems->errors;
}

static json_t *describe(const Resource *resource)
{
    return json_pack("{sIso}", "version", (json_int_t)resource->version, "block",
                     schema_describe(resource->attributes, resource->description));
}

static json_t *describe_all(const Resource *const *resources)
{
    json_t *entries = json_array();
    for (; *resources; resources++)
        json_array_append_new(entries, json_pack("{ssso}", "name", (*resources)->name, "schema",
                                                 describe(*resources)));
    return entries;
}

static bool get_schema(Exchange *exchange, G_GNUC_UNUSED GError **error)
{
    const ProviderKind *kind = exchange->call.provider->kind;
    json_put(exchange->reply, "provider", describe(kind->block));
    json_put(exchange->reply, "resources", describe_all(kind->resources));
    json_put(exchange->reply, "data_sources", describe_all(kind->data_sources));
    json_put(exchange->reply, "server_capabilities.plan_destroy", json_true());
    json_put(exchange->reply, "server_capabilities.get_provider_schema_optional", json_true());
    return true;
}

static bool validate(Exchange *exchange, GError **error)
{
    Call *call = &exchange->call;
    schema_check(call->resource->attributes, call->config, call->problems);
    EACH_ATTRIBUTE (attribute, call->resource->attributes)
        if ((attribute->flags & ATTR_WRITE_ONLY) && json_at(call->config, attribute->name) &&
            !json_flag(exchange->request, "client.write_only"))
            call_error(call, attribute->name, "%s needs OpenTofu or Terraform 1.11 or later",
                       attribute->name);
    return call->problems->errors || perform(call->resource->validate, call, error);
}

static bool configure(Exchange *exchange, GError **error)
{
    Provider *provider = exchange->call.provider;
    if (provider->config)
        return fail(error, ERROR_REFUSED, "the provider is configured already");
    provider->config = json_incref(exchange->call.config);
    return true;
}

static bool stop(Exchange *exchange, G_GNUC_UNUSED GError **error)
{
    cancel_request(exchange->call.provider->cancel);
    return true;
}

static bool upgrade(Exchange *exchange, GError **error)
{
    const Resource *resource = exchange->call.resource;
    int64_t version = json_int(exchange->request, "version");
    if (version > resource->version)
        return fail(error, ERROR_REFUSED,
                    "this %s was stored in version %" PRId64 " of its schema; upgrade berth",
                    resource->name, version);

    /* jansson's own message would quote from the state, which may hold secrets. */
    const json_t *text = json_at(exchange->request, "stored.json");
    json_auto_t *raw =
        json_loadb(json_text(text, ""), json_string_length(text), JSON_ALLOW_NUL, NULL);
    if (!json_is_object(raw))
        return fail(error, ERROR_PROTOCOL,
                    "the stored state of this %s cannot be read; it is from before Terraform 0.12, "
                    "or holds a number beyond 64 bits",
                    resource->name);
    if (resource->upgrade && version < resource->version)
        resource->upgrade(raw, version);
    call_set_state(&exchange->call, value_conform(resource->attributes, raw, error));
    return exchange->call.state != NULL;
}

static bool import(Exchange *exchange, GError **error)
{
    Call *call = &exchange->call;
    const Resource *resource = call->resource;
    if (!resource->import)
        return fail(error, ERROR_REFUSED, "a %s cannot be imported", resource->name);
    call_set_state(call, json_pack("{ss}", "id", json_text(exchange->request, "id")));
    if (!perform(resource->import, call, error))
        return false;
    json_put(exchange->reply, "imported",
             json_pack("[{sss{so}}]", "type", resource->name, "state", "msgpack",
                       value_pack(resource->attributes, call->state)));
    return true;
}

static bool refresh(Exchange *exchange, GError **error)
{
    Call *call = &exchange->call;
    call_set_state(call, json_deep_copy(call->prior));
    return !call->prior || perform(call->resource->read, call, error);
}

static bool query(Exchange *exchange, GError **error)
{
    Call *call = &exchange->call;
    call_set_state(call, json_deep_copy(call->config) ?: json_object());
    return perform(call->resource->read, call, error);
}

static bool plan(Exchange *exchange, GError **error)
{
    Call *call = &exchange->call;
    if (!call->state)
        return !call->prior || perform(call->resource->plan_destroy, call, error);

    const Mapping mapping = call_mapping(call);
    call_set_state(call, mapping_propose(&mapping, call->config ?: call->state, call->prior));
    if (!perform(call->resource->plan, call, error))
        return false;
    json_auto_t *paths = call_replacing_paths(call);
    JSON_EACH (path, paths) {
        /* The CLI cannot follow a path into a block that one side lacks. */
        g_autofree char *name = g_strdup(json_text(path, ""));
        for (char *dot; (dot = strrchr(name, '.')) &&
                        !(json_at(call->prior, name) && json_at(call->state, name));)
            *dot = '\0';
        json_array_append_new(json_ensure_array(exchange->reply, "requires_replace"),
                              schema_attribute_path(mapping.attributes, name));
    }
    return true;
}

static bool apply(Exchange *exchange, GError **error)
{
    Call *call = &exchange->call;
    const Resource *resource = call->resource;
    atomic_store(&call->provider->writing, true);
    Operation *operation = !call->state  ? resource->remove
                           : call->prior ? resource->update
                                         : resource->create;
    bool done = (!call->state && !call->prior) || perform(operation, call, error);
    if (!done && (call->prior || !*json_text(call->state, "id")))
        call_set_state(call, json_incref(call->prior));
    if (done || !call->prior)
        value_resolve(call->state, NULL);
    return done;
}

typedef enum { ON_PROVIDER, ON_RESOURCE, ON_DATA_SOURCE } Subject;

typedef struct {
    const char *name;
    Subject subject;
    bool (*handle)(Exchange *exchange, GError **error);
} Method;

static const Method methods[] = {
    {"GetProviderSchema", ON_PROVIDER, get_schema},
    {"ValidateProviderConfig", ON_PROVIDER, validate},
    {"ConfigureProvider", ON_PROVIDER, configure},
    {"StopProvider", ON_PROVIDER, stop},
    {"ValidateResourceConfig", ON_RESOURCE, validate},
    {"UpgradeResourceState", ON_RESOURCE, upgrade},
    {"ImportResourceState", ON_RESOURCE, import},
    {"ReadResource", ON_RESOURCE, refresh},
    {"PlanResourceChange", ON_RESOURCE, plan},
    {"ApplyResourceChange", ON_RESOURCE, apply},
    {"ValidateDataResourceConfig", ON_DATA_SOURCE, validate},
    {"ReadDataSource", ON_DATA_SOURCE, query},
};

static const Method *find_method(const char *path)
{
    for (size_t i = 0; g_str_has_prefix(path, SERVICE) && i < G_N_ELEMENTS(methods); i++)
        if (g_str_equal(path + strlen(SERVICE), methods[i].name))
            return &methods[i];
    return NULL;
}

bool protocol_serves(const char *path)
{
    return find_method(path) != NULL;
}

static bool find_resource(Exchange *exchange, Subject subject, GError **error)
{
    const ProviderKind *kind = exchange->call.provider->kind;
    const char *type = json_text(exchange->request, "type");
    const Resource *const *row = subject == ON_RESOURCE ? kind->resources : kind->data_sources;
    while (*row && !g_str_equal((*row)->name, type))
        row++;
    exchange->call.resource = subject == ON_PROVIDER ? kind->block : *row;
    if (!exchange->call.resource)
        fail(error, ERROR_NOT_FOUND, "berth's provider \"%s\" has no %s", kind->name, type);
    return exchange->call.resource != NULL;
}

static bool take_value(const Exchange *exchange, const char *name, json_t **value, GError **error)
{
    json_auto_t *found = value_unpack(exchange->call.resource->attributes,
                                      json_at(json_at(exchange->request, name), "msgpack"), error);
    *value = json_is_object(found) ? json_incref(found) : NULL;
    return found != NULL;
}

static bool take_values(Exchange *exchange, GError **error)
{
    Call *call = &exchange->call;
    /* The private state may come from another provider, and need not be JSON. */
    json_auto_t *private_state = json_loads(json_text(exchange->request, "private_state"), 0, NULL);
    call->private_state =
        json_is_object(private_state) ? json_incref(private_state) : json_object();
    return take_value(exchange, "config", &call->config, error) &&
           take_value(exchange, "prior", &call->prior, error) &&
           take_value(exchange, "state", &call->state, error);
}

static json_t *problem_of(const Call *call, const Diagnostic *diagnostic)
{
    g_autofree char *spelled = diagnostic_text(diagnostic, provider_remedies);
    g_autofree char *text = reword_for_output(call, spelled);
    const char *semicolon = strstr(text, "; ");
    size_t headline = MIN(strcspn(text, "\n"), semicolon ? (size_t)(semicolon - text) : SIZE_MAX);
    const char *detail = text + headline + (text[headline] == ';' ? 2 : text[headline] == '\n');
    json_t *problem = json_pack("{si ss% ss}", "severity",
                                diagnostic->severity == SEVERITY_ERROR ? WIRE_ERROR : WIRE_WARNING,
                                "summary", text, headline, "detail", detail);
    const char *attribute = diagnostic->position.attribute;
    if (attribute && *attribute)
        json_put(problem, "path", schema_attribute_path(call->resource->attributes, attribute));
    return problem;
}

static void finish_reply(const Exchange *exchange)
{
    const Call *call = &exchange->call;
    json_t *reply = exchange->reply;
    EACH (const Diagnostic, diagnostic, call->problems->items)
        json_array_append_new(json_ensure_array(reply, "problems"), problem_of(call, diagnostic));
    if (call->resource)
        json_put(reply, "state.msgpack", value_pack(call->resource->attributes, call->state));
    g_autofree char *private_state = json_format(call->private_state, JSON_COMPACT);
    json_put(reply, "private_state",
             json_is_blank(call->private_state) ? NULL : json_string(private_state));

    /* Without this, the CLI refuses a plan that keeps a block that the user left out. */
    json_put(reply, "legacy_type_system", json_true());
}

GBytes *protocol_call(Provider *provider, const char *path, GBytes *bytes)
{
    const Method *method = find_method(path);
    const ProtobufCMethodDescriptor *messages = protobuf_c_service_descriptor_get_method_by_name(
        &plugin__provider__descriptor, method->name);
    json_auto_t *request = protobuf_decode(messages->input, bytes), *reply = json_object();
    if (!request)
        return NULL;

    Exchange exchange = {
        {provider, .replaces = json_array(), .problems = diagnostics_new()}, request, reply};
    g_autoptr(GError) error = NULL;
    if (find_resource(&exchange, method->subject, &error) && take_values(&exchange, &error))
        method->handle(&exchange, &error);
    else
        call_set_state(&exchange.call, json_incref(exchange.call.prior));
    if (error)
        diagnose_failure(exchange.call.problems, NOWHERE, error);
    finish_reply(&exchange);
    call_clear(&exchange.call);
    return protobuf_encode(messages->output, reply);
}
