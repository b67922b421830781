#include "swarm/convert/export_internal.h"

#include "base/bytes.h"
#include "compose/print.h"
#include "swarm/spec/canary_spec.h"
#include "swarm/spec/platform_list.h"
#include "swarm/spec/service.h"

/* Takes over `definition`. Uses the key whose default name is `name`, if it is free. */
static const char *define(const Exporter *exporter, const char *section, const char *name,
                          json_t *definition)
{
    json_t *definitions = json_ensure_object(exporter->model, section);
    const char *short_name = service_key(name, exporter->stack);
    g_autofree char *stem =
        g_strcanon(g_strdup(short_name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-", '_');
    for (unsigned number = 1;; number++) {
        g_autofree char *key = number > 1 ? g_strdup_printf("%s-%u", stem, number) : g_strdup(stem);
        g_autofree char *implied = json_flag(definition, "external")
                                       ? g_strdup(key)
                                       : g_strconcat(exporter->stack, "_", key, NULL);
        json_put(definition, "name", g_str_equal(implied, name) ? NULL : json_string(name));
        const json_t *rival = json_object_get(definitions, key);
        if (rival && !json_same(rival, definition))
            continue;
        if (rival)
            json_decref(definition);
        else
            json_object_set_new(definitions, key, definition);
        return json_object_iter_key(json_object_iter_at(definitions, key));
    }
}

static json_t *external(void)
{
    return json_pack("{sb}", "external", true);
}

static json_t *network_definition(const Exporter *exporter, const json_t *live)
{
    const json_t *asked = json_object_get(exporter->networks, object_name(live));
    json_auto_t *spec = json_deep_copy(json_at(live, "Spec"));
    json_object_del(json_at(spec, "Options"), NETWORK_OPTION_VXLAN_IDS);
    if (asked)
        json_put(spec, "IPAM.Config", json_incref(json_at(asked, "IPAM.Config")));
    json_t *definition = json_object();
    fields_export(exporter, KIND_NETWORK, spec, definition);
    return definition;
}

/* NULL unless it is text. */
static json_t *config_definition(const Exporter *exporter, const json_t *live)
{
    g_autoptr(GBytes) data = bytes_from_base64(json_text(live, "Spec.Data"));
    size_t size = 0;
    const char *content = g_bytes_get_data(data, &size);
    if (!size || !g_utf8_validate_len(content, size, NULL))
        return NULL;
    json_t *definition = json_pack("{ss%sO*}", "content", content, size, "template_driver",
                                   json_at(live, "Spec.Templating.Name"));
    fields_export(exporter, KIND_CONFIG, json_at(live, "Spec"), definition);
    return definition;
}

const char *definition_key(const Exporter *exporter, Kind kind, const char *name)
{
    json_t *keys = exporter->keys[kind];
    const json_t *live = snapshot_find(exporter->snapshot, kind, name);
    if (json_object_get(keys, name))
        return json_text(json_object_get(keys, name), "");

    json_t *definition = NULL;
    const char *logical =
        *object_label(live, LABEL_VERSION_OF) ? object_label(live, LABEL_VERSION_OF) : name;
    const json_t *siblings = json_at(exporter->model, kind_plural(kind));
    bool owned = object_in_stack(live, exporter->stack);
    if (owned && kind == KIND_NETWORK)
        definition = network_definition(exporter, live);
    /* Of two versions in use, only one can be the file's own. */
    else if (owned && kind == KIND_CONFIG &&
             !json_object_get(siblings, service_key(logical, exporter->stack)))
        definition = config_definition(exporter, live);

    const char *key =
        define(exporter, kind_plural(kind), definition ? logical : name, definition ?: external());
    json_object_set_new(keys, name, json_string(key));
    return key;
}

const char *volume_key(const Exporter *exporter, const json_t *mount)
{
    const json_t *options = json_at(mount, "VolumeOptions");
    json_t *definition = *spec_label(options, LABEL_STACK) ? json_object() : external();
    json_auto_t *labels = json_copy(json_at(options, "Labels"));
    json_object_del(labels, LABEL_STACK);
    json_put(definition, "labels", json_is_blank(labels) ? NULL : json_incref(labels));
    json_put(definition, "driver", json_incref(json_at(options, "DriverConfig.Name")));
    json_put(definition, "driver_opts", json_incref(json_at(options, "DriverConfig.Options")));
    return define(exporter, "volumes", json_text(mount, "Source"), definition);
}

/* The one platform that the service is limited to, unless its image has only that one. */
static char *declared_platform(const Snapshot *snapshot, const json_t *spec)
{
    const json_t *list = json_at(spec, PATH_PLATFORMS), *first = json_array_get(list, 0);
    const json_t *facts = json_object_get(snapshot->images, json_text(spec, PATH_IMAGE));
    json_auto_t *of_image = platforms_for_swarm(json_at(facts, "Platforms"));
    g_autofree char *text =
        g_strconcat(json_text(first, "OS"), "/", json_text(first, "Architecture"), NULL);
    g_autofree char *platform = platform_parse(text, NULL);
    json_auto_t *named = json_pack("[s*]", platform);
    json_auto_t *declared = platforms_for_swarm(named);
    return json_same(declared, list) && !json_same(declared, of_image) ? g_steal_pointer(&platform)
                                                                       : NULL;
}

static void add_service(const Exporter *exporter, const json_t *spec, Diagnostics *warnings)
{
    const char *name = json_text(spec, "Name"), *key = service_key(name, exporter->stack);
    if (key == name || !json_at(spec, PATH_IMAGE)) {
        diagnose(warnings, SEVERITY_WARNING, NOWHERE, name,
                 "a stack file cannot describe this service, so it is left out");
        return;
    }
    json_t *service = json_object();
    fields_export(exporter, KIND_SERVICE, spec, service);
    stored_job_export(spec, service);
    g_autofree char *platform = declared_platform(exporter->snapshot, spec);
    json_put(service, "platform", json_string(platform));
    json_object_set_new(json_ensure_object(exporter->model, "services"), key, service);
}

/* Otherwise --prune would remove them. Of several versions, the newest is exported. */
static void add_unused_files(const Exporter *exporter, Kind kind)
{
    json_auto_t *versions = snapshot_versions(exporter->snapshot, kind, exporter->stack);
    json_auto_t *names = json_sorted_keys(versions);
    JSON_EACH (logical, names) {
        const json_t *newest = NULL;
        bool used = false;
        JSON_EACH (version, json_object_get(versions, json_string_value(logical))) {
            used |= json_object_get(exporter->keys[kind], object_name(version)) != NULL;
            newest = object_version(version) >= object_version(newest) ? version : newest;
        }
        if (!used)
            definition_key(exporter, kind, object_name(newest));
    }
}

json_t *compose_from_live(const Snapshot *snapshot, const char *stack, const json_t *networks,
                          Diagnostics *warnings)
{
    json_auto_t *model = json_pack("{ss}", "name", stack);
    json_auto_t *keys = json_pack("[{}{}{}]");
    const Exporter exporter = {
        snapshot,
        stack,
        networks,
        model,
        {json_array_get(keys, 0), json_array_get(keys, 1), json_array_get(keys, 2)}};
    json_auto_t *names = json_sorted_keys(snapshot->objects[KIND_SERVICE]);
    JSON_EACH (name, names) {
        const json_t *live = snapshot_find(snapshot, KIND_SERVICE, json_string_value(name));
        json_auto_t *spec = canary_removed(json_at(live, "Spec"));
        if (object_in_stack(live, stack))
            add_service(&exporter, spec, warnings);
    }
    add_unused_files(&exporter, KIND_SECRET);
    add_unused_files(&exporter, KIND_CONFIG);
    if (json_is_blank(json_at(model, "networks.default")))
        json_put(model, "networks.default", NULL);
    return model_as_file(model, NULL);
}
