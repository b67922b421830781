/* docker_swarm: a swarm's settings, and its first manager. */
#include "provider/resources/resources.h"

#include "base/each.h"
#include "provider/framework/diagnostics.h"
#include "provider/framework/name_locks.h"
#include "provider/resources/swarm_member.h"
#include "swarm/cluster/address.h"
#include "swarm/cluster/settings.h"
#include "swarm/cluster/token.h"

#define DEFAULT_POOL "10.0.0.0/8"

/* Docker's default pool means the same as none. */
static json_t *write_pools(const json_t *value, GError **error)
{
    json_auto_t *pools = json_array();
    JSON_EACH (item, value) {
        unsigned prefix = 0;
        g_autofree char *pool = address_pool(json_text(item, ""), &prefix);
        if (json_array_append_new(pools, json_string(pool)) != 0) {
            fail(error, ERROR_INVALID, "must be IPv4 networks such as 10.20.0.0/16, not \"%s\"",
                 json_text(item, ""));
            return NULL;
        }
    }
    return json_array_size(pools) == 1 && json_has_text(pools, DEFAULT_POOL) ? json_array()
                                                                             : json_incref(pools);
}

static const Converter pools_converter = {write_pools};

/* clang-format off */
static const Attribute attributes[] = {
    {"id", ATTR_STRING, ATTR_COMPUTED, "The swarm's ID, for the swarm_id of its nodes.", "found.swarm_id"},
    SWARM_MEMBER_ATTRIBUTES("The engine that founds the swarm, as ssh://, tcp:// or unix://. It can change to another address or manager of the same swarm."),
    {"address_pools", ATTR_STRING_SET, ATTR_REPLACES, "IPv4 networks for overlay networks; or else " DEFAULT_POOL ".", "swarm.address_pools", .converter = &pools_converter},
    {"subnet_size", ATTR_NUMBER, ATTR_DEFAULTED | ATTR_REPLACES, "The prefix length of each overlay network.", "swarm.subnet_size", .fallback = "24"},
    {"data_path_port", ATTR_NUMBER, ATTR_DEFAULTED | ATTR_REPLACES, "The UDP port of overlay traffic.", "swarm.data_path_port", .fallback = "4789"},
    {"task_history", ATTR_NUMBER, ATTR_DEFAULTED, "How many old tasks are kept for each slot.", "swarm.task_history", .fallback = "5"},
    {"certificate_expiry", ATTR_STRING, ATTR_DEFAULTED, "The life of the swarm's own node certificates.", "swarm.certificate_expiry", .converter = &duration_converter, .fallback = "2160h"},
    {"autolock", ATTR_BOOL, ATTR_DEFAULTED, "A manager that restarts needs the unlock key.", "swarm.autolock", .fallback = "false"},
    {"force_destroy", ATTR_BOOL, 0, "End the swarm although it still has services, configs, secrets or other nodes."},
    {"node_id", ATTR_STRING, ATTR_COMPUTED, "The ID of the node at host.", "found.id"},
    {"join_address", ATTR_STRING, ATTR_COMPUTED, "The address and port that docker swarm join takes.", "found.join_address"},
    {"worker_token", ATTR_STRING, ATTR_COMPUTED | ATTR_SENSITIVE, "The token with which a worker joins.", "found.tokens.Worker"},
    {"manager_token", ATTR_STRING, ATTR_COMPUTED | ATTR_SENSITIVE, "The token with which a manager joins.", "found.tokens.Manager"},
    {"unlock_key", ATTR_STRING, ATTR_COMPUTED | ATTR_SENSITIVE, "With autolock, the key that docker swarm unlock takes.", "found.unlock_key"},
    {0},
};
/* clang-format on */

/* The engine ignores a subnet size that comes without pools. */
static json_t *model_of(const Call *call, const json_t *values)
{
    json_t *model = swarm_member_model(call, values, "manager");
    if (!json_at(model, "swarm.address_pools"))
        json_put(model, "swarm.address_pools", json_pack("[s]", DEFAULT_POOL));
    json_put(model, "swarm.autolock", json_boolean(json_flag(values, "autolock")));
    return model;
}

static bool validate(Call *call, G_GNUC_UNUSED GError **error)
{
    swarm_member_validate(call);
    ClusterFile file = {model_of(call, call->config), origins_new()};
    for (const Setting *setting = settings_table(); setting->key; setting++) {
        const json_t *value = json_at(json_at(file.model, "swarm"), setting->key);
        if (!setting->most || !value ||
            (json_int(value, "") >= setting->least && json_int(value, "") <= setting->most))
            continue;
        json_auto_t *least = json_integer(setting->least), *most = json_integer(setting->most);
        g_autofree char *from = setting_describe(setting, least);
        g_autofree char *to = setting_describe(setting, most);
        call_error(call, setting->key, "%s must be from %s to %s", setting->key, from, to);
    }
    g_autoptr(Diagnostics) found = diagnostics_new();
    if (value_is_known(json_at(call->config, "address_pools")) &&
        value_is_known(json_at(call->config, "subnet_size")))
        cluster_file_check_pools(&file, found);
    call_report(call, "address_pools", found);
    json_decref(file.model);
    origins_free(file.origins);
    return true;
}

static json_t *found_values_of(const SwarmMember *member, GError **error)
{
    const json_t *swarm = member->inventory->swarm;
    json_auto_t *found_values = json_pack("{sos{sssssO*}}", "swarm", settings_read(swarm), "found",
                                          "swarm_id", json_text(swarm, "ID"), "join_address",
                                          json_text(member->own->node, "ManagerStatus.Addr"),
                                          "tokens", json_at(swarm, "JoinTokens"));
    if (json_flag(found_values, "swarm.autolock")) {
        json_auto_t *key = token_fetch(member->inventory, token_kind("unlock", NULL), false, error);
        if (!key)
            return NULL;
        json_put(found_values, "found.unlock_key", json_incref(json_at(key, "token")));
    }
    return g_steal_pointer(&found_values);
}

static bool has_ended(const SwarmMember *member, const char *id)
{
    return machine_is_bare(member->own) ||
           (member->inventory->swarm && !swarm_member_is_in(member, id));
}

static bool refresh(Call *call, GError **error)
{
    if (!call_is_configured(call))
        return true;
    g_autoptr(SwarmMember) member = swarm_member_inspect(call, model_of(call, call->prior), error);
    if (!member)
        return false;
    const char *id = json_text_or(call->prior, "id", json_text(member->inventory->swarm, "ID"));
    if (has_ended(member, id))
        return call_remove_state(call);
    json_t *found_values = member->inventory->swarm ? found_values_of(member, error) : NULL;
    if (!found_values)
        return !*error && swarm_member_fail_unreachable(member, error);
    swarm_member_refresh_state(member, found_values);

    int managers = 0;
    EACH (const Machine, machine, member->inventory->machines)
        managers += json_at(machine->node, "ManagerStatus") != NULL;
    if (managers % 2 == 0)
        call_warn(call, NULL, EVEN_MANAGERS, managers, managers - 1);
    return true;
}

static SwarmMember *inspect_swarm(Call *call, const json_t *values, GError **error)
{
    g_autoptr(SwarmMember) member = swarm_member_inspect(call, model_of(call, values), error);
    if (!member || swarm_member_is_in(member, json_text(call->prior, "id")))
        return g_steal_pointer(&member);
    if (has_ended(member, json_text(call->prior, "id")))
        fail(error, ERROR_REFUSED,
             "%s is not in this swarm; name one of its managers as host, or found a new swarm "
             "there with -replace",
             member->own->name);
    else
        swarm_member_fail_unreachable(member, error);
    return NULL;
}

/* Fails if the swarm still has objects or, with `of_nodes`, other nodes. */
static bool check_empty(const SwarmMember *member, bool of_nodes, GError **error)
{
    if (json_flag(member->call->prior, "force_destroy"))
        return true;
    json_auto_t *remaining = json_array();
    EACH (const Machine, machine, of_nodes ? member->inventory->machines : NULL)
        if (machine != member->own && !machine_is_down(machine))
            json_array_append_new(remaining, json_sprintf("the node %s", machine->name));
    for (Kind kind = KIND_SERVICE; kind >= KIND_SECRET; kind--) {
        g_autofree char *path = g_strconcat("/", kind_plural(kind), NULL);
        json_auto_t *list = machine_call(member->own, &(EngineRequest){.path = path}, error);
        if (!list)
            return false;
        size_t count = json_array_size(list);
        if (count)
            json_array_append_new(remaining, json_sprintf("%zu %s%s", count, kind_name(kind),
                                                          plural((int64_t)count)));
    }
    g_autofree char *listed = json_join(remaining, ", ");
    return !*listed ||
           fail(error, ERROR_REFUSED,
                "the swarm still has %s; remove them, or apply force_destroy = true first", listed);
}

static void warn_of_failures(Call *call)
{
    bool replaces = call_replaces(call);
    if (!call_is_configured(call) || !(replaces || call_inputs_are_known(call)))
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(SwarmMember) member =
        inspect_swarm(call, replaces ? call->prior : call->state, &error);
    if (member && replaces)
        check_empty(member, false, &error);
    else if (member)
        swarm_member_warn(member);
    if (error)
        call_report_as_warning(call, &(Diagnostic){SEVERITY_ERROR, .message = error->message});
}

/* A new host never replaces the swarm: it may be unknown only because a machine is resized. */
static bool plan(Call *call, G_GNUC_UNUSED GError **error)
{
    if (!call->prior)
        return true;
    swarm_member_plan_addresses(call);
    if (call_changes(call, "autolock"))
        json_put(call->state, "unlock_key", value_unknown());
    for (const char *const *name =
             WORDS("node_id", "hostname", "address", "platform", "join_address");
         *name && call_changes(call, "host"); name++)
        json_put(call->state, *name, value_unknown());
    if (call_changes(call, ""))
        warn_of_failures(call);
    return true;
}

static bool fill_unknowns(Call *call, GError **error)
{
    g_autoptr(SwarmMember) member = swarm_member_inspect(call, model_of(call, call->state), error);
    if (!member || !member->inventory->swarm)
        return member && swarm_member_fail_unreachable(member, error);
    json_t *found_values = found_values_of(member, error);
    if (found_values)
        swarm_member_fill_unknowns(member, found_values);
    return found_values != NULL;
}

static bool create(Call *call, GError **error)
{
    g_autofree char *host = g_strdup(json_text(call->state, "host"));
    call_lock_name(call, host);
    g_autoptr(SwarmMember) member = swarm_member_inspect(call, model_of(call, call->state), error);
    if (!member || member->own->error)
        return member && swarm_member_fail_unreachable(member, error);
    if (!machine_is_bare(member->own) && !member->inventory->swarm) {
        call_error(call, "host",
                   "%s is a worker of another swarm; run \"docker swarm leave\" there", host);
        return false;
    }
    return (!member->inventory->swarm || swarm_member_take_over(member, "swarm at", host)) &&
           call_reserve_name(call, "host", host) && swarm_member_apply(member) &&
           fill_unknowns(call, error);
}

static bool update(Call *call, GError **error)
{
    g_autoptr(SwarmMember) member = inspect_swarm(call, call->state, error);
    return member && swarm_member_apply(member) && fill_unknowns(call, error);
}

static bool remove_swarm(Call *call, GError **error)
{
    const char *host = json_text(call->prior, "host");
    call_lock_name(call, host);
    if (!call_release_name(call, host))
        return true;
    g_autoptr(SwarmMember) member = swarm_member_inspect(call, model_of(call, call->prior), error);
    if (!member || has_ended(member, json_text(call->prior, "id")))
        return member != NULL;
    if (!member->inventory->swarm)
        return swarm_member_fail_unreachable(member, error);
    return check_empty(member, true, error) && swarm_member_leave(member, error);
}

/* The read that follows finds the ID. */
static bool import(Call *call, GError **error)
{
    json_put(call->state, "host", json_incref(json_at(call->state, "id")));
    json_put(call->state, "id", json_string(""));
    if (address_check_url(json_text(call->state, "host"), error))
        return true;
    g_prefix_error(error, "a swarm is imported by the host of a manager; ");
    return false;
}

const Resource swarm_resource = {
    "docker_swarm",
    "A swarm, and the manager that founds it. It does not use the provider's engine.",
    .attributes = attributes,
    .validate = validate,
    .read = refresh,
    .plan = plan,
    .create = create,
    .update = update,
    .remove = remove_swarm,
    .import = import,
};
