/* A service: from the model into the spec that `docker stack deploy` would send. */
#include "swarm/convert/internal.h"

#include "base/text.h"
#include "compose/short_syntax.h"
#include "swarm/spec/canonical.h"
#include "swarm/spec/service.h"

/* Puts `value` in the spec, as coming from `key` of the service. A blank one is left out. */
static void put(const Conversion *conversion, const char *path, const char *key, json_t *value)
{
    Origins *origins = conversion->converter->origins;
    if (json_is_blank(value))
        json_decref(g_steal_pointer(&value));
    else
        origins_note(origins, value, origins_find(origins, conversion->service, key));
    json_put(conversion->spec, path, value);
}

static void convert_mode(const Conversion *conversion)
{
    const json_t *service = conversion->service;
    const char *mode = json_text(service, "deploy.mode");
    const json_t *replicas = json_at(service, "deploy.replicas");
    json_int_t count = replicas ? json_integer_value(replicas) : 1;
    bool global = g_str_has_prefix(mode, "global"), job = g_str_has_suffix(mode, "-job");
    if (global && replicas)
        report_error(conversion->converter, replicas, "",
                     "a %s service has one task on each node; remove replicas", mode);

    put(conversion, "Mode", "deploy.mode",
        global ? json_pack("{s{}}", job ? "GlobalJob" : "Global")
        : job  ? json_pack("{s{sIsI}}", "ReplicatedJob", "MaxConcurrent", count, "TotalCompletions",
                           count)
               : json_pack("{s{sI}}", "Replicated", "Replicas", count));
}

static void convert_rollout(const Conversion *conversion, const char *key, const char *path)
{
    if (!json_at(conversion->service, key))
        return;
    json_t *config = json_ensure_object(conversion->spec, path);
    if (!json_at(config, "Parallelism"))
        json_put(config, "Parallelism", json_integer(1));
    if (service_is_job(conversion->spec)) {
        report_warning(conversion->converter, conversion->service, key,
                       "a job is run again and not updated, so %s is left out", key);
        json_put(conversion->spec, path, NULL);
    }
}

static void convert_rollouts(const Conversion *conversion)
{
    convert_rollout(conversion, "deploy.update_config", "UpdateConfig");
    convert_rollout(conversion, "deploy.rollback_config", "RollbackConfig");
}

static void convert_environment(const Conversion *conversion)
{
    json_auto_t *assignments = json_array();
    JSON_EACH_MEMBER (name, value, json_at(conversion->service, "environment")) {
        g_autofree char *assignment = g_strjoin("=", name, json_string_value(value), NULL);
        json_array_append_new(assignments, json_string(assignment));
    }
    put(conversion, CONTAINER "Env", "environment", json_sorted_set(assignments));
}

static void convert_hosts(const Conversion *conversion)
{
    json_t *hosts = json_array();
    JSON_EACH (host, json_at(conversion->service, "extra_hosts")) {
        g_auto(GStrv) parts = g_strsplit(json_string_value(host), "=", 2);
        json_array_append_new(hosts, json_sprintf("%s %s", parts[1], parts[0]));
    }
    put(conversion, CONTAINER "Hosts", "extra_hosts", hosts);
}

/* "ALL" makes the others of its list needless, and adding a capability wins over dropping it. */
static json_t *capabilities(const json_t *names, const json_t *except)
{
    json_auto_t *set = json_object();
    JSON_EACH (name, names) {
        g_autofree char *capability = capability_normalize(json_string_value(name));
        json_object_set(set, capability, json_true());
    }
    JSON_EACH (name, except)
        json_object_del(set, json_string_value(name));
    return json_object_get(set, "ALL") ? json_pack("[s]", "ALL") : json_sorted_keys(set);
}

static void convert_capabilities(const Conversion *conversion)
{
    json_t *added = capabilities(json_at(conversion->service, "cap_add"), NULL);
    json_t *dropped = capabilities(json_at(conversion->service, "cap_drop"), added);
    put(conversion, CONTAINER "CapabilityAdd", "cap_add", added);
    put(conversion, CONTAINER "CapabilityDrop", "cap_drop", dropped);
}

static void convert_ulimits(const Conversion *conversion)
{
    const json_t *limits = json_at(conversion->service, "ulimits");
    json_auto_t *names = json_sorted_keys(limits);
    json_t *list = json_array();
    JSON_EACH (name, names) {
        json_t *limit = json_object_get(limits, json_string_value(name));
        json_t *soft = json_is_object(limit) ? json_object_get(limit, "soft") : limit;
        json_t *hard = json_is_object(limit) ? json_object_get(limit, "hard") : limit;
        if (soft && hard)
            json_array_append_new(list,
                                  json_pack("{sOsOsO}", "Name", name, "Soft", soft, "Hard", hard));
        else
            report_error(conversion->converter, limit, "",
                         "%s needs one number, or both soft and hard", json_string_value(name));
    }
    put(conversion, CONTAINER "Ulimits", "ulimits", list);
}

static void convert_healthcheck(const Conversion *conversion)
{
    const json_t *test = json_at(conversion->service, "healthcheck.test");
    const char *type = json_text(json_array_get(test, 0), "");
    if (json_flag(conversion->service, "healthcheck.disable"))
        put(conversion, CONTAINER "Healthcheck", "healthcheck",
            json_pack("{s[s]}", "Test", "NONE"));
    else if (!g_strv_contains(WORDS("", "CMD", "CMD-SHELL", "NONE"), type))
        report_warning(conversion->converter, test, "",
                       "this test never runs: as a list, it must start with CMD or CMD-SHELL");
}

/* Docker says that it ignores `restart`, but it uses this one value. */
static void convert_restart(const Conversion *conversion)
{
    const char *restart = json_text(conversion->service, "restart");
    if (json_at(conversion->service, "deploy.restart_policy") ||
        !g_str_has_prefix(restart, "on-failure"))
        return;
    const char *colon = strchr(restart, ':');
    put(conversion, "TaskTemplate.RestartPolicy", "restart",
        json_pack("{sssI}", "Condition", "on-failure", "MaxAttempts",
                  (json_int_t)(colon ? MAX(g_ascii_strtoll(colon + 1, NULL, 10), 0) : 0)));
}

static void convert_scheduling(const Conversion *conversion)
{
    const char *key = "deploy.placement.preferences";
    json_t *list = json_array();
    JSON_EACH (preference, json_at(conversion->service, key))
        json_array_append_new(list, json_pack("{s{ss}}", "Spread", "SpreadDescriptor",
                                              json_text(preference, "spread")));
    put(conversion, "TaskTemplate.Placement.Preferences", key, list);

    key = "deploy.resources.reservations.generic_resources";
    list = json_array();
    JSON_EACH (resource, json_at(conversion->service, key))
        json_array_append_new(
            list, json_pack("{s{sssI}}", "DiscreteResourceSpec", "Kind",
                            json_text(resource, "discrete_resource_spec.kind"), "Value",
                            (json_int_t)json_int(resource, "discrete_resource_spec.value")));
    put(conversion, "TaskTemplate.Resources.Reservations.GenericResources", key, list);
}

static void add_port(const Conversion *conversion, const json_t *port, unsigned published,
                     json_t *ports)
{
    json_t *entry = json_pack(
        "{sO*sssIss}", "Name", json_at(port, "name"), "Protocol", json_text(port, "protocol"),
        "TargetPort", (json_int_t)json_int(port, "target"), "PublishMode", json_text(port, "mode"));
    if (published)
        json_put(entry, "PublishedPort", json_integer(published));
    Origins *origins = conversion->converter->origins;
    origins_note(origins, entry, origins_of(origins, port));

    g_autofree char *key = published
                               ? g_strdup_printf("%u/%s", published, json_text(port, "protocol"))
                               : port_format(entry);
    const json_t *earlier = json_object_get(ports, key);
    if (earlier && !json_same(earlier, entry))
        report_error(conversion->converter, port, "", "port %s is already published, on line %u",
                     key, origins_of(origins, earlier).line);
    json_object_set_new(ports, key, entry);
}

static void convert_ports(const Conversion *conversion)
{
    json_auto_t *ports = json_object();
    JSON_EACH (port, json_at(conversion->service, "ports")) {
        const char *address = json_text(port, "host_ip");
        if (!g_strv_contains(WORDS("", "0.0.0.0", "::"), address))
            report_warning(conversion->converter, port, "",
                           "Swarm cannot publish on %s alone: the port is open on every address",
                           address);
        if (json_text_is(conversion->service, "deploy.endpoint_mode", "dnsrr") &&
            json_text_is(port, "mode", "ingress"))
            report_error(conversion->converter, port, "",
                         "with endpoint_mode: dnsrr, a port needs mode: host");

        unsigned first = 0, last = 0;
        (void)port_range_parse(json_text(port, "published"), &first, &last);
        StackConverter *converter = conversion->converter;
        if (!port_range_count(first, last, &converter->ports, origins_of(converter->origins, port),
                              converter->diagnostics))
            continue;
        for (unsigned published = first; published <= last; published++)
            add_port(conversion, port, published, ports);
    }
    json_t *list = json_array();
    JSON_EACH_MEMBER (key, port, ports)
        json_array_append(list, port);
    put(conversion, PATH_PORTS, "ports", list);
}

/* In order: each may rely on what the earlier ones put in the spec. */
static void (*const converters[])(const Conversion *) = {
    convert_mode,         convert_rollouts,   convert_environment, convert_hosts,
    convert_capabilities, convert_ulimits,    convert_healthcheck, convert_restart,
    convert_scheduling,   convert_ports,      convert_networks,    convert_mounts,
    convert_files,        convert_stored_job,
};

void service_convert(StackConverter *converter, const char *key, Desired *desired)
{
    const json_t *model = converter->model->expanded;
    json_t *service = json_object_get(json_at(model, "services"), key);
    if (!json_is_object(service))
        return;
    if (!json_object_get(service, "image") && !json_object_get(converter->model->builds, key))
        diagnose_as(
            converter->diagnostics, SEVERITY_ERROR,
            DIAGNOSIS(PROBLEM_INVALID_FILE, json_at(service, "build") ? REMEDY_BUILD : REMEDY_NONE),
            origins_of(converter->origins, service), NULL, "the service %s needs an image%s", key,
            json_at(service, "build") ? ": Swarm does not build" : "");

    /* The empty parts are those that Docker sends, so that going back to it restarts nothing. */
    json_t *spec =
        json_pack("{ss++s{s{s{}}s{}s{}}s{}}", "Name", desired->stack, "_", key, "TaskTemplate",
                  "ContainerSpec", "Privileges", "Resources", "Placement", "EndpointSpec");
    fields_convert(converter, KIND_SERVICE, service, spec);
    const Conversion conversion = {converter, model, desired->stack, key, service, spec};
    for (size_t i = 0; i < G_N_ELEMENTS(converters); i++)
        converters[i](&conversion);
    spec_set_label(json_at(spec, "TaskTemplate.ContainerSpec"), LABEL_STACK, desired->stack);
    spec_set_label(spec, LABEL_IMAGE, json_text(service, "image"));

    json_auto_t *needs = convert_dependencies(&conversion);
    Wanted *wanted = object_add(converter, desired, KIND_SERVICE, spec, service);
    if (!wanted)
        return;
    if (*json_text(service, "platform"))
        wanted->platform = json_incref(json_at(service, "platform"));
    wanted->needs = json_incref(needs);
    wanted->ignored = json_array();
    json_array_extend(wanted->ignored, json_at(model, "x-berth.ignore"));
    json_array_extend(wanted->ignored, json_at(service, "x-berth.ignore"));
    wanted->public_variables = json_incref(json_at(service, "x-berth.public_variables"));
    unread_convert(converter->model, key, wanted);
    /* Docker does send this for a job, and an update that removes it would run the job again. */
    if (service_is_job(spec) && json_at(service, "deploy.rollback_config"))
        json_array_append_new(wanted->ignored, json_string("deploy.rollback_config"));
}
