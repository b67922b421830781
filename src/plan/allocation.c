#include "plan/allocation.h"

#include "base/each.h"
#include "plan/findings.h"
#include "spec/constraint.h"

static bool starts_within(const char *subnet, const char *other)
{
    g_autofree char *start = g_strndup(subnet, strcspn(subnet, "/"));
    return address_within(start, other) == 1;
}

/* The subnets that a network takes from the swarm's own address space. */
static const json_t *pools_of(const json_t *network)
{
    bool from_swarm = json_text_is(network, "Spec.Driver", "overlay") &&
                      g_str_equal(json_text_or(network, "Spec.IPAM.Driver", "default"), "default");
    return from_swarm ? json_at(network, "Spec.IPAM.Config") : NULL;
}

static void check_network(Plan *plan, const Manager *manager, const char *network)
{
    const Wanted *wanted = desired_find(plan->desired, KIND_NETWORK, network);
    const json_t *pools = pools_of(manager_find(manager, KIND_NETWORK, network, NULL));
    json_auto_t *others = wanted && pools ? manager_list(manager, "networks", NULL, NULL) : NULL;
    JSON_EACH (other, others)
        JSON_EACH (taken, g_str_equal(object_name(other), network) ? NULL : pools_of(other))
            JSON_EACH (pool, pools) {
                const char *own = json_text(pool, "Subnet"), *theirs = json_text(taken, "Subnet");
                if (starts_within(own, theirs) || starts_within(theirs, own))
                    diagnose(plan->problems, findings_severity(plan),
                             desired_position(plan->desired, wanted, "IPAM.Config"), network,
                             "its subnet %s overlaps %s of %s, so no task would start on it; "
                             "choose another",
                             own, theirs, object_name(other));
            }
}

void allocation_check(Plan *plan, const Manager *manager)
{
    EACH (const Change, change, plan->changes)
        if (change->kind == KIND_NETWORK && change->spec)
            check_network(plan, manager, change->name);
}
