/* A one-off task's spec: that of the service, without all that makes it a server. */
#include "swarm/stack/one_off.h"

#include "swarm/spec/service.h"

/* A templated name must give what the service has, such as its volume, and not a new one. */
static void pin_service_name(json_t *text, const char *name)
{
    if (!json_is_string(text))
        return;
    g_autoptr(GRegex) placeholder = g_regex_new("{{\\s*\\.Service\\.Name\\s*}}", 0, 0, NULL);
    g_autofree char *pinned =
        g_regex_replace_literal(placeholder, json_string_value(text), -1, 0, name, 0, NULL);
    json_string_set(text, pinned);
}

static void adapt_container(json_t *container, const json_t *service, const OneOff *one_off)
{
    if (json_array_size(one_off->command))
        json_put(container, "Args", json_deep_copy(one_off->command));
    json_put(container, "Healthcheck", json_pack("{s[s]}", "Test", "NONE"));
    json_put(container, "TTY", json_boolean(one_off->attach));
    json_put(container, "OpenStdin", json_boolean(one_off->attach));
    json_object_del(json_at(container, "Labels"), LABEL_STACK);

    pin_service_name(json_at(container, "Hostname"), object_name(service));
    JSON_EACH (variable, json_at(container, "Env"))
        pin_service_name(variable, object_name(service));
    JSON_EACH (mount, json_at(container, "Mounts")) {
        pin_service_name(json_at(mount, "Source"), object_name(service));
        pin_service_name(json_at(mount, "Target"), object_name(service));
    }
}

/* Not a job: Swarm may give a job another task after a failure, whatever its restart policy. */
json_t *one_off_spec(const json_t *service, const OneOff *one_off)
{
    g_autofree char *name =
        g_strdup_printf("%.49s-task-%08x", object_name(service), g_random_int());
    json_t *spec = json_pack("{sssos{s{si}}s{ss}}", "Name", name, "TaskTemplate",
                             json_deep_copy(json_at(service, "Spec.TaskTemplate")) ?: json_object(),
                             "Mode", "Replicated", "Replicas", 1, "EndpointSpec", "Mode", "dnsrr");
    spec_set_label(spec, LABEL_FORMAT, LABELS_FORMAT);
    spec_set_label(spec, LABEL_TASK_OF, object_label(service, LABEL_STACK));
    spec_set_label(spec, LABEL_HOLDER, one_off->author);
    json_put(spec, "TaskTemplate.RestartPolicy", json_pack("{ss}", "Condition", "none"));
    if (json_text_is(spec, "TaskTemplate.LogDriver.Name", "none"))
        json_put(spec, "TaskTemplate.LogDriver", json_pack("{ss}", "Name", "json-file"));

    /* With the service's aliases, it would get a share of its traffic. */
    JSON_EACH (network, json_at(spec, PATH_NETWORKS))
        json_object_del(network, "Aliases");
    adapt_container(json_at(spec, "TaskTemplate.ContainerSpec"), service, one_off);
    if (one_off->kept)
        run_adapt_spec(spec, service, one_off->kept);
    return spec;
}
