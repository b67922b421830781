/* Networks, configs and secrets: from the model into specs. */
#include "swarm/convert/internal.h"

#include "base/text.h"
#include "base/units.h"
#include "document/unread.h"
#include "swarm/spec/field.h"

static json_t *convert_value(FieldType type, json_t *value)
{
    int64_t number = 0;
    switch (type) {
    case TYPE_DURATION:
        return duration_parse(json_text(value, ""), &number) ? json_integer(number) : NULL;
    case TYPE_SIZE:
        return size_parse(json_text(value, ""), &number) ? json_integer(number) : NULL;
    case TYPE_CPUS:
        return json_integer((json_int_t)(json_number_value(value) * NANO_CPUS + 0.5));
    case TYPE_MAP:
        return json_copy(value);
    case TYPE_VALUE:
    case TYPE_RATIO:
    case TYPE_IMAGE:
    case TYPE_SEQUENCE:
    case TYPE_SET:
    case TYPE_CONSTRAINTS:
        return json_incref(value);
    default:
        return NULL;
    }
}

void fields_convert(const StackConverter *converter, Kind kind, const json_t *definition,
                    json_t *spec)
{
    for (const Field *field = fields_of(kind); field->path; field++) {
        json_t *value = json_at(definition, field->key);
        json_t *converted = value ? convert_value(field->type, value) : NULL;
        if (converted && converted != value)
            origins_note(converter->origins, converted, origins_of(converter->origins, value));
        if (converted)
            json_put(spec, field->path, converted);
    }
}

Wanted *object_add(StackConverter *converter, Desired *desired, Kind kind, json_t *spec,
                   const json_t *definition)
{
    const char *name = json_text(spec, "Name");
    bool external = json_flag(definition, "external");
    Wanted *earlier = desired_find(desired, kind, name);
    g_autofree char *problem = external ? NULL : kind_name_fault(kind, name);
    if (problem)
        report_error(converter, definition, "name", "the %s name \"%s\" %s", kind_name(kind), name,
                     problem);
    if (!external)
        spec_set_label(spec, LABEL_STACK, desired->stack);
    if (earlier && !(external && earlier->external) && !json_same(earlier->spec, spec))
        report_error(converter, definition, "name", "the %s on line %u is also named \"%s\"",
                     kind_name(kind), earlier->position.line, name);
    if (earlier) {
        json_decref(spec);
        return NULL;
    }
    Wanted *wanted = desired_add(desired, kind, spec, origins_of(converter->origins, definition));
    wanted->external = external;
    return wanted;
}

static json_t *spec_named(const json_t *definition)
{
    return json_pack("{ss}", "Name", json_text(definition, "name"));
}

static void convert_network(StackConverter *converter, const char *key, const json_t *network,
                            Desired *desired)
{
    json_t *spec = spec_named(network);
    if (!json_flag(network, "external")) {
        const char *driver = json_text(network, "driver");
        if (g_strv_contains(WORDS("bridge", "host", "none", "null"), driver))
            report_error(converter, network, "driver",
                         "a %s network cannot connect the tasks of a swarm; remove driver, or for "
                         "the node's own network write {external: true, name: host}",
                         driver);
        if (json_at(network, "enable_ipv4") && !json_flag(network, "enable_ipv4"))
            report_error(converter, network, "", "a swarm network needs IPv4; remove enable_ipv4");

        fields_convert(converter, KIND_NETWORK, network, spec);
        json_put(spec, "Driver", json_string(*driver ? driver : "overlay"));
        JSON_EACH (range, json_at(network, "ipam.config"))
            json_array_append_new(json_ensure_array(json_ensure_object(spec, "IPAM"), "Config"),
                                  json_pack("{sO*sO*sO*}", "Subnet", json_at(range, "subnet"),
                                            "IPRange", json_at(range, "ip_range"), "Gateway",
                                            json_at(range, "gateway")));
        origins_note(converter->origins, json_at(spec, "IPAM.Config"),
                     origins_find(converter->origins, network, "ipam.config"));
    }
    Wanted *wanted = object_add(converter, desired, KIND_NETWORK, spec, network);
    if (wanted)
        wanted->unread =
            json_incref(json_object_get(json_at(converter->model->unread, "networks"), key));
}

static GBytes *checked_content(StackConverter *converter, Kind kind, const json_t *definition)
{
    GBytes *data = g_hash_table_lookup(converter->model->contents, definition);
    if (!data)
        return NULL;
    size_t size = g_bytes_get_size(data);
    if (size == 0 || size > kind_data_limit(kind))
        report_error(converter, definition, "", "this %s holds %zu bytes, and Swarm takes 1 to %zu",
                     kind_name(kind), size, kind_data_limit(kind));
    return g_bytes_ref(data);
}

static void note_sources(const ComposeModel *model, const json_t *definition, Wanted *wanted)
{
    if (!wanted->data)
        return;
    wanted->decrypted = g_hash_table_contains(model->decrypted, wanted->data);
    if (model->unread && content_is_unread(wanted->data))
        wanted->unread = json_pack("[s]", "content");
    if (wanted->kind != KIND_CONFIG)
        return;
    size_t size = 0;
    const char *content = g_bytes_get_data(wanted->data, &size);
    wanted->inputs = json_at(definition, "file") ? json_incref(json_at(definition, "x-berth.vars"))
                                                 : json_stringn_nocheck(content, size);
}

static void convert_file(StackConverter *converter, Kind kind, const json_t *definition,
                         Desired *desired)
{
    g_autoptr(GBytes) data = NULL;
    json_t *spec = spec_named(definition);
    if (!json_flag(definition, "external")) {
        data = checked_content(converter, kind, definition);
        fields_convert(converter, kind, definition, spec);
        if (*json_text(definition, "template_driver"))
            json_put(spec, "Templating.Name", json_incref(json_at(definition, "template_driver")));
        if (json_at(definition, "driver"))
            json_put(spec, "Driver",
                     json_pack("{sOsO*}", "Name", json_at(definition, "driver"), "Options",
                               json_at(definition, "driver_opts")));
    }

    const Wanted *same_name = desired_find(desired, kind, json_text(spec, "Name"));
    if (same_name && same_name->data && data && !g_bytes_equal(same_name->data, data))
        report_error(converter, definition, "name",
                     "the %s on line %u has this name, and other content", kind_name(kind),
                     same_name->position.line);
    Wanted *wanted = object_add(converter, desired, kind, spec, definition);
    if (wanted) {
        wanted->data = g_steal_pointer(&data);
        note_sources(converter->model, definition, wanted);
        wanted->fixed_name = name_is_fixed(converter->origins, definition);
    }
}

void objects_convert(StackConverter *converter, Desired *desired)
{
    const json_t *model = converter->model->expanded, *unused = converter->model->unused;
    JSON_EACH_MEMBER (key, network, json_at(model, "networks"))
        if (json_is_object(network) && !json_object_get(json_at(unused, "networks"), key))
            convert_network(converter, key, network, desired);

    for (Kind kind = KIND_SECRET; kind <= KIND_CONFIG; kind++)
        JSON_EACH_MEMBER (key, definition, json_at(model, kind_plural(kind)))
            if (json_object_get(json_at(unused, kind_plural(kind)), key))
                json_object_set(desired->unmanaged[kind], json_text(definition, "name"),
                                json_true());
            else if (json_is_object(definition))
                convert_file(converter, kind, definition, desired);
}
