/* Validation of a new network's spec. Each release of Docker refuses more than the last. */
#include "swarm/manager/api/validate.h"

#include "base/text.h"
#include "swarm/manager/api/admission.h"
#include "swarm/manager/api/serve_limits.h"
#include "swarm/spec/network.h"

#define LABEL_PREDEFINED "com.docker.swarm.predefined"

/* From Docker 25 on, a pool must be written as it will be used. */
enum { API_OF_EXACT_POOLS = 144 };

static bool check_subnets(int api, const json_t *spec, Refusal *refusal)
{
    JSON_EACH (pool, json_at(spec, PATH_POOLS)) {
        const char *text = json_text(pool, "Subnet");
        Prefix subnet;
        /* Docker 20.10 has no specific HTTP status for a malformed subnet. */
        if (!prefix_parse(text, &subnet))
            return refuse(refusal, api > 141 ? REFUSED_INVALID : REFUSED_OTHER, PATH_POOLS,
                          "\"%s\" is not a subnet such as 10.1.0.0/24", text);
    }
    return true;
}

static bool check_address(const char *what, const char *text, const json_t *pool, Refusal *refusal)
{
    Prefix subnet, address;
    return !*text ||
           (prefix_parse(json_text(pool, "Subnet"), &subnet) && ip_parse(text, &address) &&
            prefix_contains(&subnet, &address)) ||
           refuse_invalid(refusal, PATH_POOLS, "the %s %s must be an address within %s", what, text,
                          json_text(pool, "Subnet"));
}

/* Unless it must be `exact`, a range need only start within its subnet. */
static bool check_range(const json_t *pool, bool exact, Refusal *refusal)
{
    const char *text = json_text(pool, "IPRange");
    Prefix subnet, range;
    bool parsed = prefix_parse(json_text(pool, "Subnet"), &subnet) && prefix_parse(text, &range);
    if (parsed && !exact)
        range.length = range.width;
    return !*text || (parsed && prefix_contains(&subnet, &range)) ||
           refuse_invalid(refusal, PATH_POOLS, "the range %s must be a subnet within %s", text,
                          json_text(pool, "Subnet"));
}

static bool check_spelling(const char *what, const char *text, Refusal *refusal)
{
    Prefix prefix;
    if (!prefix_parse(text, &prefix))
        return true;
    const char *length = strchr(text, '/') + 1;
    if (!prefix_has_host_bits(&prefix) && (length[0] != '0' || !length[1]))
        return true;
    g_autofree char *normal = prefix_normalize(text);
    return refuse_invalid(refusal, PATH_POOLS, "the %s %s must be written as %s", what, text,
                          normal);
}

static bool check_exact_pools(const json_t *spec, Refusal *refusal)
{
    JSON_EACH (pool, json_at(spec, PATH_POOLS)) {
        if (strchr(json_text(pool, "Subnet"), ':') && !json_flag(spec, "EnableIPv6"))
            continue;
        if (!check_spelling("subnet", json_text(pool, "Subnet"), refusal) ||
            !check_range(pool, true, refusal) ||
            !check_spelling("range", json_text(pool, "IPRange"), refusal) ||
            !check_address("gateway", json_text(pool, "Gateway"), pool, refusal))
            return false;
        JSON_EACH_MEMBER (name, address, json_at(pool, "AuxiliaryAddresses"))
            if (!check_address("auxiliary address", json_text(address, ""), pool, refusal))
                return false;
    }
    return true;
}

static bool check_pools(const json_t *spec, Refusal *refusal)
{
    JSON_EACH (pool, json_at(spec, PATH_POOLS))
        if (!check_range(pool, false, refusal) ||
            !check_address("gateway", json_text(pool, "Gateway"), pool, refusal))
            return false;
    return true;
}

/* Options that the engine reads itself, before any driver does. */
static const struct {
    const char *name;
    int since; /* an API version */
    bool is_flag;
    int least, most; /* a flag counts as 0 or 1 */
    const char *allowed;
} options[] = {
    {NETWORK_OPTION_IPV4, 148, true, 1, 1, "true, as a swarm's network needs IPv4"},
    {NETWORK_OPTION_IPV6, 146, true, 0, 1, "true or false"},
    {"com.docker.network.advertise_addr_nmsgs", 148, false, 0, 3, "a number from 0 to 3"},
    {"com.docker.network.advertise_addr_ms", 148, false, 100, 2000, "a number from 100 to 2000"},
};

static bool check_options(int api, const json_t *spec, Refusal *refusal)
{
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        const char *text = network_option(spec, options[i].name);
        bool flag;
        if (!text || api < options[i].since)
            continue;
        if (options[i].is_flag ? !option_parse_flag(text, &flag) || flag < options[i].least
                               : !g_ascii_string_to_signed(text, 10, options[i].least,
                                                           options[i].most, NULL, NULL))
            return refuse(refusal, options[i].is_flag ? REFUSED_INVALID : REFUSED_OTHER, "Options",
                          "the option %s must be %s, not \"%s\"", options[i].name,
                          options[i].allowed, text);
    }
    return true;
}

/* Managers that list no plugins may have any. `berth serve` has its own rules for drivers. */
static bool may_have_plugin(const Manager *manager, const char *type, const char *name)
{
    bool known = false;
    JSON_EACH_MEMBER (id, node, manager->nodes) {
        const json_t *engine = json_at(node, "Description.Engine");
        if (!json_text_is(node, "Spec.Role", "manager") || !json_at(engine, "Plugins") ||
            json_object_get(json_at(engine, "Labels"), LABEL_RUNTIME))
            continue;
        if (engine_lists_plugin(engine, type, name))
            return true;
        known = true;
    }
    return !known;
}

static bool check_drivers(const Manager *manager, const json_t *spec, Refusal *refusal)
{
    const char *driver = json_text_or(spec, "Driver", "overlay");
    const char *ipam = json_text_or(spec, "IPAM.Driver", "default");
    if (!g_str_equal(driver, "overlay") && !may_have_plugin(manager, "Network", driver))
        return refuse(refusal, REFUSED_NOT_FOUND, "Driver",
                      "no manager has a network driver \"%s\"; install it, or use overlay", driver);
    return g_ascii_strcasecmp(ipam, "default") == 0 ||
           may_have_plugin(manager, "ipamdriver", ipam) ||
           refuse_invalid(refusal, "IPAM.Driver",
                          "no manager has an IPAM driver \"%s\"; install it, or use default", ipam);
}

static bool check_ingress(const Manager *manager, const json_t *spec, Refusal *refusal)
{
    const json_t *other = json_flag(spec, "Ingress") ? store_find_ingress(manager) : NULL;
    return !other ||
           refuse(refusal, REFUSED_TAKEN, "Ingress",
                  "%s is the swarm's ingress network; remove it first", object_name(other));
}

/* In an engine's order, so that of two faults the same one is named. */
bool validate_network(const Manager *manager, const json_t *spec, Refusal *refusal)
{
    int api = manager->hooks.api;
    const char *name = json_text(spec, "Name");
    bool ingress = json_flag(spec, "Ingress");
    if (g_str_equal(object_name(store_find_by_name(manager, KIND_NETWORK, name)), name) && *name)
        return refuse(refusal, REFUSED_TAKEN, "Name", "the network %s exists; choose another name",
                      name);
    if (!check_subnets(api, spec, refusal) ||
        (api >= API_OF_EXACT_POOLS && !check_exact_pools(spec, refusal)))
        return false;
    if (network_is_predefined(name))
        return refuse(refusal, REFUSED_FORBIDDEN, "Name",
                      "every node has a network %s of its own; choose another name", name);
    if (!check_options(api, spec, refusal) || !check_drivers(manager, spec, refusal))
        return false;
    if (ingress && json_flag(spec, "Attachable"))
        return refuse_invalid(refusal, "Attachable", "an ingress network cannot be attachable");
    if (!admission_check_name(KIND_NETWORK, spec, refusal))
        return false;
    if (json_object_get(json_at(spec, "Labels"), LABEL_PREDEFINED))
        return refuse(refusal, REFUSED_FORBIDDEN, "Labels",
                      "the label " LABEL_PREDEFINED " is Swarm's own; remove it");
    if (ingress && !g_str_equal(json_text_or(spec, "Driver", "overlay"), "overlay"))
        return refuse(refusal, REFUSED_UNSUPPORTED, "Driver",
                      "an ingress network needs the overlay driver");
    return check_pools(spec, refusal) && check_ingress(manager, spec, refusal);
}
