/* The faults that a new network has by itself. */
#include "swarm/plan/rehearsal/allocation.h"

#include "swarm/plan/rehearsal/placement.h"
#include "swarm/spec/network.h"

/* From Docker 27 on, the allocator looks for an IPv6 pool where it did not put it. */
enum { API_WITHOUT_IPV6_POOLS = 146 };

/* An interface takes an MTU from 68 to 65535. VXLAN and IPsec take their headers off it first. */
enum { LEAST_MTU = 68, MOST_MTU = 65535, VXLAN_HEADERS = 50, IPSEC_HEADERS = 26 };

static bool is_address(const char *text, Prefix address)
{
    Prefix parsed;
    return ip_parse(text, &parsed) && prefix_compare(&parsed, &address) == 0;
}

static char *pool_failure(int api, const json_t *pool)
{
    const char *text = json_text(pool, "Subnet"), *gateway = json_text(pool, "Gateway");
    Prefix subnet;
    if (!prefix_parse(text, &subnet) || pool_is_open(pool, api))
        return NULL;
    if (subnet.width == IPV6_BITS && api >= API_WITHOUT_IPV6_POOLS)
        return g_strdup_printf(
            "from Docker 27 on, Swarm cannot allocate an IPv6 subnet such as %s; "
            "remove it",
            text);
    if (subnet.width - subnet.length < 2)
        return g_strdup_printf("the subnet %s has no room for a gateway and a task; widen it",
                               text);
    if (is_address(gateway, prefix_first(&subnet)) ||
        (subnet.width == IPV4_BITS && is_address(gateway, prefix_last(&subnet))))
        return g_strdup_printf("the gateway %s is the network or broadcast address of %s; choose "
                               "one between them",
                               gateway, text);
    return NULL;
}

static char *pools_failure(int api, const json_t *spec)
{
    char *reason = NULL;
    JSON_EACH (pool, network_has_swarm_addresses(spec) ? json_at(spec, PATH_POOLS) : NULL)
        reason = reason ?: pool_failure(api, pool);
    return reason;
}

static char *ipam_failure(G_GNUC_UNUSED int api, const json_t *spec)
{
    const char *driver = json_text(spec, "IPAM.Driver");
    if (g_str_equal(driver, "default") || g_ascii_strcasecmp(driver, "default") != 0)
        return NULL;
    return g_strdup_printf("the IPAM driver \"%s\" must be written as default", driver);
}

static char *vxlan_failure(G_GNUC_UNUSED int api, const json_t *spec)
{
    json_auto_t *ids = network_vxlan_ids(spec);
    return ids ? NULL
               : g_strdup_printf("%s must be numbers up to 16777215 with commas between them, "
                                 "not \"%s\"",
                                 NETWORK_OPTION_VXLAN_IDS,
                                 network_option(spec, NETWORK_OPTION_VXLAN_IDS));
}

static char *mtu_failure(G_GNUC_UNUSED int api, const json_t *spec)
{
    const char *text = network_option(spec, NETWORK_OPTION_MTU);
    int headers = VXLAN_HEADERS + (network_option(spec, "encrypted") ? IPSEC_HEADERS : 0);
    gint64 mtu;
    if (!text || (g_ascii_string_to_signed(text, 10, 0, MOST_MTU + headers, &mtu, NULL) &&
                  (mtu == 0 || mtu >= LEAST_MTU + headers)))
        return NULL;
    return g_strdup_printf("%s must be a number from %d to %d, not \"%s\"", NETWORK_OPTION_MTU,
                           LEAST_MTU + headers, MOST_MTU + headers, text);
}

static const struct {
    char *(*find)(int api, const json_t *spec);
    const char *path;
    bool on_node; /* the network is allocated, and then no node can set it up */
} checks[] = {
    {pools_failure, PATH_POOLS},
    {ipam_failure, "IPAM.Driver"},
    {vxlan_failure, "Options"},
    {mtu_failure, "Options", true},
};

char *allocation_failure(int api, const json_t *spec)
{
    char *found = NULL;
    for (size_t i = 0; !found && i < G_N_ELEMENTS(checks); i++)
        if (network_is_overlay(spec) && !checks[i].on_node)
            found = checks[i].find(api, spec);
    return found;
}

static void warn(Plan *plan, const Change *network, const char *path, const char *message)
{
    diagnose_as(plan->problems, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_WOULD_NOT_START),
                desired_position(plan->desired, network->wanted, path), network->name, "%s",
                message);
}

static void check_overlay(Plan *plan, const Change *network)
{
    int api = plan->snapshot->api;
    /* Terraform plans a replacement as a creation, and no other cluster would fix these. */
    Severity severity = plan->standalone ? SEVERITY_ERROR : allocation_severity(plan, network);
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        g_autofree char *reason = checks[i].find(api, network->spec);
        if (reason)
            diagnose_as(plan->problems, severity, DIAGNOSIS(PROBLEM_WOULD_NOT_START),
                        desired_position(plan->desired, network->wanted, checks[i].path),
                        network->name, "the engine would accept this network, and %s: %s",
                        checks[i].on_node ? "every task on it would fail" : "never allocate it",
                        reason);
    }

    bool has_ipv6 = false;
    JSON_EACH (pool, json_at(network->spec, PATH_POOLS)) {
        has_ipv6 |= strchr(json_text(pool, "Subnet"), ':') != NULL;
        if (!json_is_blank(json_at(pool, "AuxiliaryAddresses")))
            warn(plan, network, PATH_POOLS,
                 "Swarm drops auxiliary addresses, and gives them to tasks; to keep some free, use "
                 "ip_range");
    }
    if (json_flag(network->spec, "EnableIPv6") && !has_ipv6 && api < API_WITHOUT_IPV6_POOLS)
        warn(
            plan, network, "EnableIPv6",
            "with IPv6 and no IPv6 subnet, its tasks fail on each node that has no IPv6 pool among "
            "its default-address-pools; give it such a subnet");
}

static void check_network(Plan *plan, const Change *network)
{
    const json_t *spec = network->spec;
    bool has_settings =
        !json_is_blank(json_at(spec, "Options")) || !json_is_blank(json_at(spec, PATH_POOLS));
    if (network_is_overlay(spec))
        check_overlay(plan, network);
    else if (has_settings &&
             (json_text_is(spec, "Driver", "macvlan") || json_text_is(spec, "Driver", "ipvlan")))
        warn(plan, network, "Driver",
             "Swarm passes neither options nor subnets on to this driver; make the network with "
             "docker network create --config-from, and mark it external: true");
}

void allocation_check(Plan *plan, const Manager *manager)
{
    g_autoptr(GPtrArray) networks = g_ptr_array_new();
    EACH (Change, change, plan->changes)
        if (change->kind == KIND_NETWORK && change->spec) {
            g_ptr_array_add(networks, change);
            check_network(plan, change);
        }
    if (networks->len)
        allocation_check_overlaps(plan, networks);
    allocation_check_addresses(plan, manager);
    allocation_check_startup(plan);
}
