/* {"type", "config", "prior"} in a state file's shape, validated and planned. "?" is an unknown. */
#include "fuzz.h"
#include "provider/plugin/plugin.pb-c.h"
#include "provider/plugin/protobuf.h"
#include "provider/plugin/protocol.h"
#include "provider/resources/providers.h"

#include "base/text.h"

static void mark_unknowns(json_t *value)
{
    JSON_EACH (item, value) {
        mark_unknowns(item);
        if (json_text_is(item, "", "?"))
            json_array_set_new(value, item_index, value_unknown());
    }
    JSON_EACH_MEMBER (key, member, value) {
        mark_unknowns(member);
        if (json_text_is(member, "", "?"))
            json_object_set_new(value, key, value_unknown());
    }
}

static json_t *packed(const Resource *resource, const json_t *raw)
{
    json_auto_t *value = raw ? value_conform(resource->attributes, raw, NULL) : NULL;
    if (!json_is_object(value))
        return NULL;
    /* Whatever is known means the same after it has been sent. */
    json_auto_t *bytes = value_pack(resource->attributes, value);
    json_auto_t *back = value_unpack(resource->attributes, bytes, NULL);
    g_assert_nonnull(back);
    g_autoptr(GPtrArray) differences =
        mapping_differences(&(Mapping){resource->attributes}, value, back);
    g_assert_true(differences->len == 0 || !value_is_known(value));
    return json_pack("{sO}", "msgpack", bytes);
}

static void call(Provider *provider, const char *method, const ProtobufCMessageDescriptor *message,
                 const json_t *request)
{
    g_autofree char *path = g_strconcat("/tfplugin6.Provider/", method, NULL);
    g_autoptr(GBytes) bytes = protobuf_encode(message, request);
    g_autoptr(GBytes) reply = protocol_call(provider, path, bytes);
    g_assert_nonnull(reply);
}

void fuzz(GBytes *input, G_GNUC_UNUSED Diagnostics *diagnostics)
{
    json_auto_t *given =
        json_loadb(g_bytes_get_data(input, NULL), g_bytes_get_size(input), JSON_ALLOW_NUL, NULL);
    const char *type = json_text(given, "type");
    if (!g_strv_contains(WORDS("docker_service", "docker_network", "docker_secret"), type))
        return;
    const Resource *const *resource = provider_kinds()->resources;
    while (!g_str_equal((*resource)->name, type))
        resource++;
    mark_unknowns(json_at(given, "config"));
    json_auto_t *config = packed(*resource, json_at(given, "config"));
    json_auto_t *request = json_pack("{ss sO* sO* so*}", "type", type, "config", config, "state",
                                     config, "prior", packed(*resource, json_at(given, "prior")));

    /* A provider whose host is not known yet plans without an engine. */
    Cancel cancel = {0};
    g_autoptr(Provider) provider = provider_new(provider_kinds(), NULL, &cancel);
    provider->config = json_pack("{so}", "host", value_unknown());
    call(provider, "ValidateResourceConfig", &plugin__check__descriptor, request);
    call(provider, "PlanResourceChange", &plugin__change__descriptor, request);
}
