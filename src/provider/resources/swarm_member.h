/*
 * What docker_swarm and docker_swarm_node share: each is one machine of a swarm.
 *
 * A call builds the model of a cluster file, with its own machine and the managers that it was
 * given. swarm/cluster/ plans and applies that. The `path` of an attribute is its place in the
 * model, where "node" is this machine's entry and "found" has the computed values.
 */
#pragma once

#include "base/text.h"
#include "provider/framework/resource.h"
#include "swarm/cluster/plan.h"

extern const Converter endpoint_converter, interface_converter;

/* clang-format off */
#define SWARM_MEMBER_ATTRIBUTES(host_description) \
    CONNECTION_ATTRIBUTES(ATTR_REQUIRED, host_description), \
    {"advertise", ATTR_STRING, 0, "The IP address or interface at which other nodes reach it, with an optional port; needed if it has several. A change replaces the resource.", "node.advertise", .converter = &endpoint_converter}, \
    {"listen", ATTR_STRING, 0, "The same for where a manager listens; or else everywhere, on the advertised port.", "node.listen", .converter = &endpoint_converter}, \
    {"data_path", ATTR_STRING, 0, "The same, without a port, for overlay traffic.", "node.data_path", .converter = &interface_converter}, \
    {"availability", ATTR_STRING, ATTR_DEFAULTED, "Whether the node takes tasks.", "node.availability", .fallback = "active", .choices = WORDS("active", "pause", "drain")}, \
    {"labels", ATTR_STRING_MAP, 0, "All of the node's labels.", "node.labels"}, \
    {"timeout", ATTR_STRING, 0, "How long a change may take; \"0\" for no limit.", .converter = &duration_converter, .fallback = "5m"}, \
    {"hostname", ATTR_STRING, ATTR_COMPUTED, "The node's host name.", "found.hostname"}, \
    {"address", ATTR_STRING, ATTR_COMPUTED, "The IP address that the swarm has for it.", "found.address"}, \
    {"platform", ATTR_STRING, ATTR_COMPUTED, "Its system and CPU as it reports them, such as \"linux/aarch64\".", "found.platform"}
/* clang-format on */

typedef struct {
    Call *call;
    ClusterFile file;
    MachineAccess access;
    ClusterPlan *plan;
    const Inventory *inventory; /* the plan's */
    const Machine *own;
} SwarmMember;

void swarm_member_free(SwarmMember *member);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SwarmMember, swarm_member_free)

/* The cluster file's model for these values. `role` is "manager", "worker" or "absent". */
json_t *swarm_member_model(const Call *call, const json_t *values, const char *role);

/* Inspects the machines and plans. Takes over `model`. Fails only for a bad provider block. */
SwarmMember *swarm_member_inspect(Call *call, json_t *model, GError **error);

bool swarm_member_is_in(const SwarmMember *member, const char *swarm_id);

/* Sets `error` to why no manager of the swarm could be reached. Returns false. */
bool swarm_member_fail_unreachable(const SwarmMember *member, GError **error);

/* Takes over `found_values`, adds "node" and "found" to it, and makes it the call's state. */
void swarm_member_refresh_state(const SwarmMember *member, json_t *found_values);

/* The same, but only for what is unknown in the state. */
void swarm_member_fill_unknowns(const SwarmMember *member, json_t *found_values);

void swarm_member_validate(Call *call);

/* In a plan: replaces the resource if an address that it joined with changes. */
void swarm_member_plan_addresses(Call *call);

/* In a plan: warns of what apply would refuse, and of the tasks that it would move. */
void swarm_member_warn(const SwarmMember *member);

/*
 * For a new resource whose machine is in the swarm already. `import_id` is for the error message.
 */
bool swarm_member_take_over(const SwarmMember *member, const char *what, const char *import_id);

bool swarm_member_apply(const SwarmMember *member);

/* Forces the machine's own engine to leave its swarm. */
bool swarm_member_leave(const SwarmMember *member, GError **error);
