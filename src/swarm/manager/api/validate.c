#include "swarm/manager/api/validate.h"

#include "base/ip.h"
#include "base/text.h"
#include "base/units.h"
#include "image/reference.h"
#include "swarm/manager/api/admission.h"
#include "swarm/spec/constraint.h"
#include "swarm/spec/describe.h"
#include "swarm/spec/go_template.h"

#define RESOURCES "TaskTemplate.Resources."
#define PATH_RUNTIME "TaskTemplate.Runtime"
#define PATH_CREDENTIALS CONTAINER "Privileges.CredentialSpec"

enum { SHORTEST_RUNTIME = 3, IMAGE_ID_DIGITS = 64 };

/* A number that must be 0, or at least `least`. */
typedef struct {
    const char *path;
    int64_t least;
    const char *in_words; /* NULL if it must only not be negative */
} Minimum;

static const Minimum resource_minimums[] = {
    {RESOURCES "Limits.NanoCPUs", NANO_CPUS / 1000, "0.001"},
    {RESOURCES "Limits.MemoryBytes", 4 * MIB, "4M; a number without a unit is bytes"},
    {RESOURCES "Reservations.NanoCPUs", NANO_CPUS / 1000, "0.001"},
    {RESOURCES "Reservations.MemoryBytes", 4 * MIB, "4M; a number without a unit is bytes"},
    {"TaskTemplate.RestartPolicy.Delay"},
    {"TaskTemplate.RestartPolicy.Window"},
    {0},
};

static const Minimum health_minimums[] = {
    {CONTAINER "Healthcheck.Interval", MILLISECOND, "1ms"},
    {CONTAINER "Healthcheck.Timeout", MILLISECOND, "1ms"},
    {CONTAINER "Healthcheck.StartPeriod", MILLISECOND, "1ms"},
    {CONTAINER "Healthcheck.StartInterval", MILLISECOND, "1ms"},
    {CONTAINER "Healthcheck.Retries"},
    {0},
};

/* An engine checks nothing of RollbackConfig. */
static const Minimum update_minimums[] = {{"UpdateConfig.Delay"}, {"UpdateConfig.Monitor"}, {0}};

/* What a stack file calls the member at `path`. */
static const char *title_of(const char *path)
{
    for (const Field *field = fields_of(KIND_SERVICE); field->path; field++)
        if (g_str_equal(field->path, path))
            return field_title(field);
    return path;
}

static bool check_minimums(const Minimum *minimum, const json_t *spec, Refusal *refusal)
{
    for (; minimum->path; minimum++) {
        int64_t value = json_int(spec, minimum->path);
        if (value && value < minimum->least)
            return refuse_invalid(refusal, minimum->path, "%s must be at least %s",
                                  title_of(minimum->path), minimum->in_words ?: "0");
    }
    return true;
}

static bool check_name(const json_t *spec, Refusal *refusal)
{
    return admission_check_name(KIND_SERVICE, spec, refusal);
}

/* An engine finds this fault too, but then drops it, and leaves the tasks pending for ever. */
static bool check_generic_resources(const json_t *spec, Refusal *refusal)
{
    JSON_EACH (resource, json_at(spec, PATH_GENERIC_RESOURCES))
        if (!json_at(resource, "DiscreteResourceSpec"))
            return refuse_invalid(refusal, PATH_GENERIC_RESOURCES,
                                  "a task cannot reserve the generic resource \"%s\" by name; "
                                  "reserve a number of them",
                                  json_text(resource, "NamedResourceSpec.Kind"));
    return true;
}

static bool check_resources(const json_t *spec, Refusal *refusal)
{
    return check_minimums(resource_minimums, spec, refusal);
}

static bool check_constraints(const json_t *spec, Refusal *refusal)
{
    JSON_EACH (text, json_at(spec, PATH_CONSTRAINTS)) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Constraint) constraint = constraint_parse(json_text(text, ""), &error);
        if (!constraint)
            return refuse(refusal, REFUSED_OTHER, PATH_CONSTRAINTS, "%s", error->message);
    }
    return true;
}

static bool check_targets(const json_t *spec, Kind kind, Refusal *refusal)
{
    const Reference *reference = service_reference(kind);
    json_auto_t *taken = json_object();
    JSON_EACH (use, json_at(spec, reference->list)) {
        const char *name = json_text(use, reference->name), *target = json_text(use, "File.Name");
        if (!*name || !*json_text(use, reference->id))
            return refuse_invalid(refusal, reference->list, "a %s needs both its %s and its %s",
                                  kind_name(kind), reference->id, reference->name);
        if (json_at(use, "Runtime"))
            continue;
        if (!*target)
            return refuse_invalid(refusal, reference->list, "the %s %s needs a target file",
                                  kind_name(kind), name);
        if (json_object_get(taken, target))
            return refuse_invalid(refusal, reference->list,
                                  "the %s %s and %s both have the target %s; give one another",
                                  kind_plural(kind), json_text(json_object_get(taken, target), ""),
                                  name, target);
        json_object_set_new(taken, target, json_string(name));
    }
    return true;
}

static bool check_files(const json_t *spec, Refusal *refusal)
{
    return check_targets(spec, KIND_SECRET, refusal) && check_targets(spec, KIND_CONFIG, refusal);
}

static bool check_credential_config(const json_t *spec, Refusal *refusal)
{
    const char *id = json_text(spec, PATH_CREDENTIAL_CONFIG);
    JSON_EACH (use, json_at(spec, CONTAINER "Configs"))
        if (json_at(use, "Runtime") && json_text_is(use, "ConfigID", id))
            return true;
    return !*id || refuse_invalid(refusal, PATH_CREDENTIALS,
                                  "the credential spec's config %s must also be among the "
                                  "service's configs, with a runtime target",
                                  id);
}

static bool check_image(const json_t *spec, Refusal *refusal)
{
    const char *reference = json_text(spec, PATH_IMAGE);
    if (!*reference)
        return refuse_invalid(refusal, PATH_IMAGE, "it needs an image");
    if (strlen(reference) == IMAGE_ID_DIGITS && !reference[strspn(reference, "0123456789abcdef")])
        return refuse_invalid(refusal, PATH_IMAGE,
                              "an image's ID means nothing to other nodes; give its name");
    g_autoptr(GError) error = NULL;
    g_autoptr(Image) image = image_parse(reference, &error);
    return image || refuse_invalid(refusal, PATH_IMAGE, "%s", error->message);
}

/* Templates are tried on a dummy task, whose service has no labels. */
static bool check_templates_and_mounts(const json_t *spec, Refusal *refusal)
{
    json_auto_t *context = json_pack(
        "{s{sssss{}}s{sssss{ssss}}s{ssssss}}", "Service", "ID", "serviceid", "Name", "servicename",
        "Labels", "Node", "ID", "nodeid", "Hostname", "nodeHostname", "Platform", "Architecture",
        "architecture", "OS", "os", "Task", "ID", "", "Name", "taskname", "Slot", "1");
    json_auto_t *container = json_deep_copy(json_at(spec, "TaskTemplate.ContainerSpec"));
    g_autoptr(GError) error = NULL;
    /* A template that berth cannot evaluate is accepted. */
    const char *member = go_template_expand_container(container, context, true, &error);
    if (member) {
        g_autofree char *path = g_strconcat(CONTAINER, member, NULL);
        return refuse_invalid(refusal, path, "%s", error->message);
    }

    json_auto_t *taken = json_object();
    JSON_EACH (mount, json_at(container, "Mounts")) {
        const char *target = json_text(mount, "Target");
        if (json_object_get(taken, target))
            return refuse_invalid(refusal, PATH_MOUNTS,
                                  "two mounts have the target %s; give one another", target);
        json_object_set(taken, target, json_true());
    }
    return true;
}

static bool check_runtime(const json_t *spec, Refusal *refusal)
{
    if (json_text_is(spec, PATH_RUNTIME, "plugin"))
        return !json_is_blank(json_at(spec, "TaskTemplate.PluginSpec")) ||
               refuse_invalid(refusal, PATH_RUNTIME, "its PluginSpec is empty; name a plugin");
    return check_templates_and_mounts(spec, refusal) && check_image(spec, refusal) &&
           check_minimums(health_minimums, spec, refusal);
}

static bool check_update(const json_t *spec, Refusal *refusal)
{
    static const char path[] = "UpdateConfig.MaxFailureRatio";
    double ratio = json_number_value(json_at(spec, path));
    if (service_is_job(spec) && json_at(spec, "UpdateConfig"))
        return refuse_invalid(refusal, "UpdateConfig",
                              "a job is run again, not rolled out; remove its update_config");
    if (ratio < 0 || ratio > 1)
        return refuse_invalid(refusal, path, "%s must be from 0 to 1", title_of(path));
    return check_minimums(update_minimums, spec, refusal);
}

static bool check_endpoint(const json_t *spec, Refusal *refusal)
{
    json_auto_t *taken = json_object();
    JSON_EACH (port, json_at(spec, PATH_PORTS)) {
        g_autofree char *key = port_key(port);
        if (json_text_is(spec, "EndpointSpec.Mode", "dnsrr") &&
            json_text_is(port, "PublishMode", "ingress")) {
            bool is_first = refusal && !refusal->message;
            refuse_invalid(refusal, PATH_PORTS,
                           "an ingress port needs a virtual IP, and dnsrr has none; publish "
                           "it in host mode, or use the endpoint mode vip");
            if (is_first)
                refusal->remedy = REMEDY_HOST_MODE_OR_VIP;
            return false;
        }
        if (json_int(port, "PublishedPort") && json_object_get(taken, key))
            return refuse_invalid(refusal, PATH_PORTS, "port %s is published twice; keep one", key);
        json_object_set(taken, key, json_true());
    }
    return true;
}

bool validate_service(const json_t *spec, Refusal *refusal)
{
    /* In an engine's order, so that of two faults the same one is named. */
    static bool (*const checks[])(const json_t *spec, Refusal *refusal) = {
        check_name,   check_resources,         check_constraints,
        check_files,  check_credential_config, check_runtime,
        check_update, check_endpoint,          check_generic_resources,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++)
        if (!checks[i](spec, refusal))
            return false;
    return true;
}

static bool check_runtime_name(const json_t *spec, Refusal *refusal)
{
    const char *runtime = json_text(spec, PATH_RUNTIME);
    bool is_plugin = g_str_equal(runtime, "plugin");
    if (is_plugin || g_str_equal(runtime, "container")) {
        const char *payload = is_plugin ? "PluginSpec" : "ContainerSpec";
        return json_at(json_at(spec, "TaskTemplate"), payload) ||
               refuse_invalid(refusal, PATH_RUNTIME, "the runtime %s needs a %s", runtime, payload);
    }
    g_autofree char *lower = g_ascii_strdown(runtime, -1);
    return refuse_invalid(refusal, PATH_RUNTIME,
                          "the runtime \"%s\" is %s; use container or plugin", runtime,
                          strlen(runtime) < SHORTEST_RUNTIME ? "too short for a name"
                          : g_strv_contains(WORDS("container", "attachment"), lower) ? "reserved"
                                                                                     : "unknown");
}

/* Docker 29 takes only addresses here, and "", which it lists for an invalid older value. */
static bool check_name_servers(int api, const json_t *spec, Refusal *refusal)
{
    JSON_EACH (server, api >= 152 ? json_at(spec, PATH_NAME_SERVERS) : NULL) {
        const char *text = json_text(server, "");
        if (*text && !name_server_is_address(text))
            return refuse_invalid(refusal, PATH_NAME_SERVERS,
                                  "the name server \"%s\" must be an IP address", text);
    }
    return true;
}

bool validate_service_format(int api, const json_t *spec, Refusal *refusal)
{
    if (!check_name_servers(api, spec, refusal))
        return false;
    if (json_object_size(json_at(spec, "Mode")) > 1)
        return refuse_invalid(refusal, "Mode", "it can have only one mode, and a plugin is global");

    int sources = 0;
    JSON_EACH_MEMBER (name, source, json_at(spec, PATH_CREDENTIALS))
        sources += !json_is_blank(source);
    if (json_at(spec, PATH_CREDENTIALS) && sources != 1)
        return refuse_invalid(refusal, PATH_CREDENTIALS,
                              "a credential spec takes one of config, file and registry");

    JSON_EACH (use, json_at(spec, CONTAINER "Configs"))
        if (!json_at(use, "File") == !json_at(use, "Runtime"))
            return refuse_invalid(refusal, CONTAINER "Configs",
                                  "the config %s takes either a file or a runtime target",
                                  json_text(use, "ConfigName"));
    JSON_EACH (mount, json_at(spec, PATH_MOUNTS))
        if (api < 142 && json_text_is(mount, "Type", "cluster"))
            return refuse_invalid(refusal, PATH_MOUNTS, "a cluster volume needs Docker 23");
    return check_runtime_name(spec, refusal);
}
