/* docker_swarm_node: a machine that joins a swarm. */
#include "provider/resources/resources.h"

#include "base/each.h"
#include "provider/framework/diagnostics.h"
#include "provider/framework/name_locks.h"
#include "provider/resources/swarm_member.h"
#include "swarm/cluster/address.h"

/* The node has left or was removed, but the swarm or its engine still lists it as a member. */
#define STATUS_DETACHED "detached"

/* clang-format off */
static const Attribute manager[] = {
    CONNECTION_ATTRIBUTES(ATTR_REQUIRED, "The manager's engine."),
    {0},
};

static const Attribute attributes[] = {
    {"id", ATTR_STRING, ATTR_COMPUTED, "The node's ID.", "found.id"},
    {"swarm_id", ATTR_STRING, ATTR_REQUIRED | ATTR_REPLACES, "The id of its docker_swarm. It joins no other."},
    {"role", ATTR_STRING, ATTR_DEFAULTED, "Its role. A change promotes or demotes it.", "node.role", .fallback = "worker", .choices = WORDS("worker", "manager")},
    SWARM_MEMBER_ATTRIBUTES("Its engine, as ssh://, tcp:// or unix://. A change replaces the resource, unless the new host is known to be the same node."),
    {"status", ATTR_STRING, ATTR_COMPUTED, "\"ready\", \"down\" or \"unknown\" as the swarm has it, or \"" STATUS_DETACHED "\" if it has left or was removed by hand.", "found.status"},
    {"manager", ATTR_BLOCK_LIST, ATTR_REQUIRED, "Another manager, through which the swarm is changed. With several, one may be down.", .members = manager},
    {0},
};
/* clang-format on */

static bool validate(Call *call, G_GNUC_UNUSED GError **error)
{
    swarm_member_validate(call);
    call_require_text(call, WORDS("swarm_id", "role"));
    if (strchr(json_text(call->config, "swarm_id"), ':'))
        call_error(call, "swarm_id", "swarm_id takes the id of a docker_swarm, and not its host");
    return true;
}

/* A NULL `role` takes that of `values`. */
static SwarmMember *inspect(Call *call, const json_t *values, const char *role, GError **error)
{
    json_t *model =
        swarm_member_model(call, values, role ?: json_text_or(values, "role", "worker"));
    json_put(model, "node.id", json_string(json_text_or(values, "id", NULL)));
    return swarm_member_inspect(call, model, error);
}

/* The same, for work that needs the swarm. */
static SwarmMember *inspect_swarm(Call *call, const json_t *values, const char *role,
                                  GError **error)
{
    g_autoptr(SwarmMember) member = inspect(call, values, role, error);
    if (!member || swarm_member_is_in(member, json_text(values, "swarm_id")))
        return g_steal_pointer(&member);
    swarm_member_fail_unreachable(member, error);
    return NULL;
}

static bool engine_is_node(const SwarmMember *member, const json_t *values)
{
    return json_text_is(member->own->info, "Swarm.NodeID", json_text_or(values, "id", "?"));
}

/* Whether every other machine that the resource names has answered, and is not in the swarm. */
static bool managers_have_left(const SwarmMember *member, const char *id)
{
    bool any = false;
    EACH (const Machine, machine, member->inventory->machines) {
        if (!json_flag(machine->wanted, "as_is"))
            continue;
        if (!machine_is_bare(machine) &&
            g_str_equal(json_text_or(machine->info, "Swarm.Cluster.ID", id), id))
            return false;
        any = true;
    }
    return any;
}

/* If the first manager was rebuilt the swarm seems to have ended, but the node may know others. */
static bool check_no_other_manager(const SwarmMember *member, GError **error)
{
    const json_t *prior = member->call->prior, *swarm = json_at(member->own->info, "Swarm");
    bool knows_others =
        json_flag(swarm, "ControlAvailable") || json_array_size(json_at(swarm, "RemoteManagers")) >
                                                    json_array_size(json_at(prior, "manager"));
    return !knows_others || !engine_is_node(member, prior) ||
           fail(error, ERROR_REFUSED,
                "the manager of %s has left the swarm, which has others; name one of those, and "
                "apply with -refresh=false. If they are all gone, run \"docker swarm leave\" on "
                "the node",
                member->own->name);
}

/* Fails unless the swarm was reached, or has surely ended. */
static bool check_swarm(const SwarmMember *member, const char *id, GError **error)
{
    if (managers_have_left(member, id))
        return check_no_other_manager(member, error);
    return swarm_member_is_in(member, id) || swarm_member_fail_unreachable(member, error);
}

static json_t *found_values_of(const SwarmMember *member)
{
    return json_pack("{s{ss}}", "found", "status", json_text(member->own->node, "Status.State"));
}

static bool refresh(Call *call, GError **error)
{
    if (!call_is_configured(call))
        return true;
    g_autoptr(SwarmMember) member = inspect(call, call->prior, NULL, error);
    if (!member)
        return false;
    const Machine *own = member->own;
    if (!json_at(call->state, "swarm_id"))
        json_put(call->state, "swarm_id", json_incref(json_at(member->inventory->swarm, "ID")));
    const char *swarm_id = json_text(call->state, "swarm_id");
    bool reached = swarm_member_is_in(member, swarm_id);
    if (!check_swarm(member, swarm_id, error))
        return false;

    bool listed = reached && own->node;
    if (!listed && !engine_is_node(member, call->state))
        return call_remove_state(call);
    if (listed)
        swarm_member_refresh_state(member, found_values_of(member));
    if (!listed || (own->info && !engine_is_node(member, call->state)))
        json_put(call->state, "status", json_string(STATUS_DETACHED));
    else if (own->error)
        call_pass_on(call, SEVERITY_WARNING, "host", own->error);
    return true;
}

static bool plan_destroy(Call *call, G_GNUC_UNUSED GError **error)
{
    g_autoptr(SwarmMember) member =
        call_is_configured(call) ? inspect_swarm(call, call->prior, "absent", NULL) : NULL;
    if (member)
        swarm_member_warn(member);
    return true;
}

static bool plan(Call *call, GError **error)
{
    if (!call->prior)
        return true;
    swarm_member_plan_addresses(call);
    if (json_text_is(call->prior, "status", STATUS_DETACHED)) {
        json_put(call->state, "status", value_unknown());
        json_array_append_new(call->replaces, json_string("status"));
    }
    bool can_ask = call_is_configured(call) && value_is_known(json_at(call->state, "host"));
    g_autoptr(SwarmMember) member = can_ask && call_changes(call, "") && !call_replaces(call)
                                        ? inspect(call, call->state, NULL, NULL)
                                        : NULL;
    if (call_changes(call, "host") && !(member && engine_is_node(member, call->prior)))
        json_array_append_new(call->replaces, json_string("host"));
    if (call_replaces(call))
        return plan_destroy(call, error);
    if (member && call_inputs_are_known(call))
        swarm_member_warn(member);
    return true;
}

static char *import_id_of(const json_t *values)
{
    json_auto_t *hosts = json_pack("[s]", json_text(values, "host"));
    JSON_EACH (block, json_at(values, "manager"))
        json_array_append(hosts, json_at(block, "host"));
    return json_join(hosts, ",");
}

/*
 * A change of a manager affects the quorum, and a drain moves tasks. So these run one at a time,
 * and each is checked against the result of the one before. Only workers join at the same time.
 */
static void lock_names(Call *call, const json_t *values)
{
    call_lock_name(call, json_text(values, "host"));
    if (call->prior || json_text_is(values, "role", "manager"))
        call_lock_name(call, json_text(values, "swarm_id"));
}

static bool create(Call *call, GError **error)
{
    g_autofree char *host = g_strdup(json_text(call->state, "host"));
    lock_names(call, call->state);
    g_autoptr(SwarmMember) member = inspect_swarm(call, call->state, NULL, error);
    if (!member)
        return false;
    if (member->own->error) {
        call_pass_on(call, SEVERITY_ERROR, "host", member->own->error);
        return false;
    }
    g_autofree char *import_id = import_id_of(call->state);
    if ((member->own->node && !swarm_member_take_over(member, "node", import_id)) ||
        !call_reserve_name(call, "host", host) || !swarm_member_apply(member))
        return false;
    swarm_member_fill_unknowns(member, found_values_of(member));
    return true;
}

static bool update(Call *call, GError **error)
{
    lock_names(call, call->state);
    g_autoptr(SwarmMember) member = inspect_swarm(call, call->state, NULL, error);
    if (member && !member->own->node)
        return fail(error, ERROR_NOT_FOUND, "%s is no longer in the swarm; plan again",
                    member->own->name);
    return member && swarm_member_apply(member);
}

static bool remove_node(Call *call, GError **error)
{
    const char *host = json_text(call->prior, "host"), *id = json_text(call->prior, "swarm_id");
    lock_names(call, call->prior);
    if (!call_release_name(call, host))
        return true;
    g_autoptr(SwarmMember) member = inspect(call, call->prior, "absent", error);
    if (!member || !check_swarm(member, id, error))
        return false;
    if (swarm_member_is_in(member, id) && member->own->node)
        return swarm_member_apply(member);
    return !engine_is_node(member, call->prior) || swarm_member_leave(member, error);
}

/* The read that follows finds the IDs. */
static bool import(Call *call, GError **error)
{
    g_auto(GStrv) hosts = g_strsplit(json_text(call->state, "id"), ",", -1);
    bool valid = g_strv_length(hosts) > 1;
    for (char **host = hosts; *host; host++) {
        valid &= address_check_url(*host, NULL);
        if (host != hosts)
            json_array_append_new(json_ensure_array(call->state, "manager"),
                                  json_pack("{ss}", "host", *host));
    }
    json_put(call->state, "host", json_string(hosts[0]));
    json_put(call->state, "id", json_string(""));
    return valid || fail(error, ERROR_INVALID,
                         "a node is imported by its host and its managers' hosts; write them as "
                         "ssh://b.example,ssh://a.example");
}

const Resource swarm_node_resource = {
    "docker_swarm_node",
    "A machine that joins a swarm. It does not use the provider's engine.",
    .attributes = attributes,
    .validate = validate,
    .read = refresh,
    .plan = plan,
    .plan_destroy = plan_destroy,
    .create = create,
    .update = update,
    .remove = remove_node,
    .import = import,
};
