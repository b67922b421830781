/* Networks. The engine cannot update one, so any difference is a replacement. */
#include "swarm/plan/rehearsal/allocation.h"
#include "swarm/spec/network.h"

static void drop_added_options(json_t *found, const json_t *wanted, const char *path)
{
    json_auto_t *options = json_sorted_keys(json_at(found, path));
    JSON_EACH (key, options) {
        const char *option = json_string_value(key);
        if (network_option_is_added(option) && !json_object_get(json_at(wanted, path), option))
            json_object_del(json_at(found, path), option);
    }
}

/* The engine lists one VXLAN ID for each subnet, however many it was given. */
static bool has_vxlan_ids(const json_t *found, const json_t *wanted)
{
    json_auto_t *given = network_vxlan_ids(found), *asked = network_vxlan_ids(wanted);
    JSON_EACH (id, asked)
        if (id_index < json_array_size(given) && json_integer_value(id) &&
            !json_same(id, json_array_get(given, id_index)))
            return false;
    return !json_is_blank(asked) && !json_is_blank(given);
}

/* The engine keeps the order of pools. */
static void drop_chosen_addresses(int api, json_t *found, const json_t *wanted)
{
    json_auto_t *asked = pools_normalize(json_at(wanted, PATH_POOLS));
    json_auto_t *gateways = json_object();
    JSON_EACH (pool, asked)
        json_object_set(gateways, json_text(pool, "Subnet"), json_at(pool, "Gateway"));

    json_put(found, PATH_POOLS, asked ? pools_normalize(json_at(found, PATH_POOLS)) : NULL);
    JSON_EACH (pool, json_at(found, PATH_POOLS)) {
        const json_t *own = json_array_get(asked, pool_index);
        const char *length = pool_is_open(own, api) ? strchr(json_text(own, "Subnet"), '/') : NULL;
        if (length &&
            (g_str_equal(length, "/0") || g_str_has_suffix(json_text(pool, "Subnet"), length)))
            json_object_set(pool, "Subnet", json_at(own, "Subnet"));
        if (!json_object_get(gateways, json_text(pool, "Subnet")))
            json_put(pool, "Gateway", NULL);
    }
}

static bool is_no_later(const char *time, const char *other)
{
    g_autoptr(GDateTime) one = g_date_time_new_from_iso8601(time, NULL);
    g_autoptr(GDateTime) two = g_date_time_new_from_iso8601(other, NULL);
    return one && two && g_date_time_compare(one, two) <= 0;
}

/* What berth sent to create a live network, or NULL. A record is stored before all else. */
static const json_t *find_request(const Planner *planner, const json_t *live)
{
    EACH (Revision, revision, planner->history->revisions)
        if (is_no_later(json_text(revision->head, "CreatedAt"), json_text(live, "Spec.Created")))
            return json_object_get(
                json_at(history_record(planner->history, revision), "wanted.networks"),
                object_name(live));
    return NULL;
}

/*
 * The engine lists what its allocator made of a network: nothing if that failed, and with any
 * driver but overlay, what the driver chose to return. The rest is taken from the request.
 */
static void fill_in_unlisted(const Planner *planner, const json_t *live, const json_t *wanted,
                             json_t *found)
{
    const json_t *request = find_request(planner, live);
    if (network_is_unallocated(found)) {
        g_autofree char *reason = allocation_failure(planner->snapshot->api, wanted);
        /* With no record of it, a spec that can be allocated is not the one that was sent. */
        if (!request && !reason)
            return;
        spec_copy_path(found, request ?: wanted, "Driver");
    }
    spec_copy_path(found, request ?: wanted, "Options");
    if (!*json_text(found, "IPAM.Driver"))
        spec_copy_path(found, request ?: wanted, "IPAM");
}

/* A copy of a live network's spec without what the engine chose, where the user chose nothing. */
static json_t *as_asked_for(const Planner *planner, const json_t *live, const json_t *wanted)
{
    json_t *found = json_deep_copy(json_at(live, "Spec"));
    if (json_at(found, "Driver") && !network_is_overlay(found))
        fill_in_unlisted(planner, live, wanted, found);
    drop_added_options(found, wanted, "Options");
    drop_added_options(found, wanted, "IPAM.Options");
    if (has_vxlan_ids(found, wanted))
        json_object_set_new(json_at(found, "Options"), NETWORK_OPTION_VXLAN_IDS,
                            json_string(network_option(wanted, NETWORK_OPTION_VXLAN_IDS)));
    drop_chosen_addresses(planner->snapshot->api, found, wanted);
    return found;
}

static void warn_unallocated(Planner *planner, const Wanted *wanted)
{
    g_autofree char *reason = allocation_failure(planner->snapshot->api, wanted->spec);
    planner_problem(planner, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_WOULD_NOT_START), wanted,
                    PATH_POOLS,
                    "the engine accepted this network and never allocated it, so no task starts on "
                    "it: %s",
                    reason ?: "its subnet or VXLAN ID may be taken; the manager's log says why");
}

static void check_external(Planner *planner, const Wanted *wanted, const json_t *live)
{
    const char *name = wanted_name(wanted);
    if (network_is_predefined(name) || json_text_is(live, "Spec.Scope", "swarm"))
        return;
    if (!live && wanted->maker)
        planner_refuse_unmade(planner, KIND_NETWORK, wanted);
    else
        planner_problem(
            planner, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_NOT_FOUND), wanted, "",
            "this external network %s; make it with: docker network create -d overlay %s",
            live ? "is local to one node, so services cannot join it" : "does not exist", name);
}

/* By the name of each network, the services on it that the file does not have. */
static json_t *find_strangers(const Planner *planner)
{
    json_t *other_users = json_object();
    JSON_EACH_MEMBER (name, service, planner->snapshot->objects[KIND_SERVICE])
        if (!desired_find(planner->desired, KIND_SERVICE, name) && !plan_owns_run(planner, service))
            JSON_EACH (attachment, json_at(service, "Spec." PATH_NETWORKS))
                json_object_set(json_ensure_object(other_users, json_text(attachment, "Target")),
                                name, service);
    return other_users;
}

/* A replacement removes every service on the network, so the plan must be able to create each. */
static void check_users(Planner *planner, const Wanted *wanted, const json_t *other_users)
{
    JSON_EACH_MEMBER (name, service, json_object_get(other_users, wanted_name(wanted))) {
        bool prunable = object_in_stack(service, planner->desired->stack) &&
                        !json_object_get(planner->desired->unmanaged[KIND_SERVICE], name);
        if (!prunable || !planner->plan->options.prune)
            planner_problem(
                planner, SEVERITY_ERROR,
                DIAGNOSIS(PROBLEM_IN_USE, prunable ? REMEDY_PRUNE_FOR_NETWORK : REMEDY_NONE),
                wanted, "", "a network changes only by being replaced, and %s is on it%s", name,
                prunable ? "" : "; take that service off it, or give the network a new name");
    }
    JSON_EACH_MEMBER (id, container,
                      json_object_get(planner->snapshot->attached, wanted_name(wanted)))
        planner_problem(planner, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_IN_USE), wanted, "",
                        "a network changes only by being replaced, and the container %.12s is on "
                        "it; disconnect that, or give the network a new name",
                        id);
}

static void plan_network(Planner *planner, const Wanted *wanted)
{
    const json_t *live = snapshot_find(planner->snapshot, KIND_NETWORK, wanted_name(wanted));
    if (wanted->external) {
        check_external(planner, wanted, live);
        return;
    }
    if (live && !object_in_stack(live, planner->desired->stack)) {
        planner_refuse_taken(planner, wanted, live, "mark it external: true, or rename this one");
        return;
    }
    if (live && wanted->unread)
        return;

    json_auto_t *found = live ? as_asked_for(planner, live, wanted->spec) : NULL;
    g_autoptr(GPtrArray) differences = spec_diff(KIND_NETWORK, found, wanted->spec);
    bool unallocated = network_is_unallocated(json_at(live, "Spec"));
    if (live && !differences->len && !network_is_unallocated(found)) {
        if (unallocated)
            warn_unallocated(planner, wanted);
        return;
    }
    /* A record cannot be edited, and a newer engine may refuse its spelling. */
    json_t *spec =
        planner->desired->origins ? json_deep_copy(wanted->spec) : network_to_request(wanted->spec);
    Change *change = planner_add(planner, KIND_NETWORK, live ? ACTION_REPLACE : ACTION_CREATE,
                                 wanted, live, spec);
    change->differences = g_steal_pointer(&differences);
    if (live)
        change_note(change, unallocated ? "the engine never allocated it"
                                        : "a network cannot change in place");
}

void plan_networks(Planner *planner)
{
    EACH (const Wanted, wanted, planner->desired->objects[KIND_NETWORK])
        plan_network(planner, wanted);

    json_auto_t *other_users = NULL;
    EACH (const Change, change, planner->plan->changes)
        if (change->kind == KIND_NETWORK && change->action == ACTION_REPLACE) {
            other_users = other_users ?: find_strangers(planner);
            check_users(planner, change->wanted, other_users);
        }
}
