#include "swarm/spec/network.h"

#include "base/text.h"
#include "swarm/spec/diff.h"

enum { LAST_VXLAN_ID = (1 << 24) - 1 };

bool network_is_unallocated(const json_t *spec)
{
    return json_text_is(spec, "Scope", "swarm") && json_at(spec, "Driver") &&
           !*json_text(spec, "Driver");
}

bool network_is_overlay(const json_t *spec)
{
    return json_text_is(spec, "Driver", "overlay");
}

bool network_has_swarm_addresses(const json_t *spec)
{
    return network_is_overlay(spec) &&
           g_str_equal(json_text_or(spec, "IPAM.Driver", "default"), "default");
}

const char *network_option(const json_t *spec, const char *option)
{
    return json_string_value(json_object_get(json_at(spec, "Options"), option));
}

bool network_option_is_added(const char *option)
{
    return g_strv_contains(WORDS(NETWORK_OPTION_VXLAN_IDS, NETWORK_OPTION_IPV4, NETWORK_OPTION_IPV6,
                                 "com.docker.network.ipam.serial"),
                           option);
}

json_t *network_vxlan_ids(const json_t *spec)
{
    const char *list = network_option(spec, NETWORK_OPTION_VXLAN_IDS);
    if (list && !*list)
        return NULL;
    g_auto(GStrv) texts = g_strsplit(list ?: "", ",", -1);
    json_auto_t *ids = json_array();
    for (char **text = texts; *text; text++) {
        guint64 id;
        if (!g_ascii_string_to_unsigned(*text, 10, 0, LAST_VXLAN_ID, &id, NULL))
            return NULL;
        json_array_append_new(ids, json_integer((json_int_t)id));
    }
    return g_steal_pointer(&ids);
}

bool pool_is_open(const json_t *pool, int api)
{
    return api >= 152 && g_str_has_prefix(json_text(pool, "Subnet"), "0.0.0.0/");
}

static void normalize_member(json_t *object, const char *key, char *(*normalize)(const char *text))
{
    const char *text = json_string_value(json_object_get(object, key));
    g_autofree char *normal = text ? normalize(text) : NULL;
    if (normal)
        json_object_set_new(object, key, json_string(normal));
}

json_t *pools_normalize(const json_t *pools)
{
    json_t *copy = json_copy_containers(pools);
    JSON_EACH (pool, copy) {
        normalize_member(pool, "Subnet", prefix_normalize);
        normalize_member(pool, "IPRange", prefix_normalize);
        normalize_member(pool, "Gateway", ip_normalize);
        json_t *reserved = json_at(pool, "AuxiliaryAddresses");
        JSON_EACH_MEMBER (name, address, reserved)
            normalize_member(reserved, name, ip_normalize);
    }
    return copy;
}

json_t *network_to_request(const json_t *listed)
{
    json_t *spec = json_pack("{ss}", "Name", json_text(listed, "Name"));
    for (const Field *field = fields_of(KIND_NETWORK); field->path; field++)
        spec_copy_path(spec, listed, field->path);
    /* An engine that was upgraded lists host bits, and ranges too wide, that it now refuses. */
    json_put(spec, PATH_POOLS, pools_normalize(json_at(listed, PATH_POOLS)));
    JSON_EACH (pool, json_at(spec, PATH_POOLS)) {
        Prefix subnet, range;
        if (prefix_parse(json_text(pool, "Subnet"), &subnet) &&
            prefix_parse(json_text(pool, "IPRange"), &range) && !prefix_contains(&subnet, &range))
            json_put(pool, "IPRange", NULL);
    }
    return spec;
}

bool option_parse_flag(const char *text, bool *flag)
{
    bool is_true = g_strv_contains(WORDS("1", "t", "T", "true", "True", "TRUE"), text);
    if (!is_true && !g_strv_contains(WORDS("0", "f", "F", "false", "False", "FALSE"), text))
        return false;
    *flag = is_true;
    return true;
}
