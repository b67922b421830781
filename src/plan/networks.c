/* Networks. The engine cannot update one, so any difference is a replacement. */
#include "plan/planner.h"

#include "base/words.h"

/* A copy of a live network's spec without what the engine chose, where the user chose nothing. */
static json_t *as_asked_for(const json_t *live, const json_t *wanted)
{
    json_t *spec = json_deep_copy(json_at(live, "Spec"));
    for (const char *const *option =
             WORDS(NETWORK_OPTION_VXLAN_IDS, "com.docker.network.enable_ipv4");
         *option; option++)
        if (!json_object_get(json_at(wanted, "Options"), *option))
            json_object_del(json_at(spec, "Options"), *option);

    if (!json_at(wanted, "IPAM.Config"))
        json_put(spec, "IPAM.Config", NULL);
    JSON_EACH (range, json_at(spec, "IPAM.Config")) {
        bool chosen = false;
        JSON_EACH (asked, json_at(wanted, "IPAM.Config"))
            chosen |= json_at(asked, "Gateway") &&
                      json_same(json_at(asked, "Subnet"), json_at(range, "Subnet"));
        if (!chosen)
            json_put(range, "Gateway", NULL);
    }
    return spec;
}

static void check_external(Planner *planner, const Wanted *wanted, const json_t *live)
{
    const char *name = wanted_name(wanted);
    if (network_is_predefined(name) || json_text_is(live, "Spec.Scope", "swarm"))
        return;
    planner_problem(planner, SEVERITY_ERROR, wanted, "",
                    "this external network %s; make it with: docker network create -d overlay %s",
                    live ? "is local to one node, so services cannot join it" : "does not exist",
                    name);
}

/* A replacement takes down every service on the network, so they must all be ours to bring back. */
static void check_users(Planner *planner, const Wanted *wanted)
{
    JSON_EACH_MEMBER (name, service, planner->snapshot->objects[KIND_SERVICE]) {
        if (!service_uses(json_at(service, "Spec"), KIND_NETWORK, wanted_name(wanted)) ||
            desired_find(planner->desired, KIND_SERVICE, name))
            continue;
        bool prunable = object_in_stack(service, planner->desired->stack) &&
                        !json_object_get(planner->desired->dormant[KIND_SERVICE], name);
        if (!prunable || !planner->plan->options.prune)
            planner_problem(planner, SEVERITY_ERROR, wanted, "",
                            "a network changes only by being replaced, and %s is on it; %s, or "
                            "give the network a new name",
                            name, prunable ? "use --prune" : "take that service off it");
    }
    JSON_EACH_MEMBER (id, container,
                      json_object_get(planner->snapshot->attached, wanted_name(wanted)))
        planner_problem(planner, SEVERITY_ERROR, wanted, "",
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

    json_auto_t *found = live ? as_asked_for(live, wanted->spec) : NULL;
    g_autoptr(GPtrArray) differences = spec_diff(KIND_NETWORK, found, wanted->spec);
    if (live && !differences->len)
        return;
    Change *change = planner_add(planner, KIND_NETWORK, live ? ACTION_REPLACE : ACTION_CREATE,
                                 wanted, live, json_deep_copy(wanted->spec));
    change->differences = g_steal_pointer(&differences);
    if (live) {
        change_note(change, "a network cannot change in place");
        check_users(planner, wanted);
    }
}

void plan_networks(Planner *planner)
{
    EACH (const Wanted, wanted, planner->desired->objects[KIND_NETWORK])
        plan_network(planner, wanted);
}
