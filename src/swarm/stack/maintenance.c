/* What is wanted of a running stack, for the verbs that look after one. */
#include "swarm/stack/internal.h"

#include "swarm/plan/balance.h"
#include "swarm/plan/rollout/rollout.h"
#include "swarm/spec/canary_spec.h"

bool desire_scaled(Desired *desired, const json_t *replicas, GError **error)
{
    json_auto_t *listed = json_sorted_keys(replicas);
    g_auto(GStrv) keys = json_to_strv(listed);
    if (!desired_restrict(desired, keys, error))
        return false;
    EACH (const Wanted, service, desired->objects[KIND_SERVICE]) {
        const char *name = wanted_name(service);
        if (service_mode(service->spec) != MODE_REPLICATED)
            return fail(error, ERROR_INVALID,
                        "%s has the mode %s, and only a replicated service can be scaled", name,
                        mode_name(service_mode(service->spec)));
        json_put(service->spec, PATH_REPLICAS,
                 json_incref(json_object_get(replicas, service_key(name, desired->stack))
                                 ?: json_object_get(replicas, name)));
    }
    return true;
}

void desire_balanced(Desired *desired, const Snapshot *cluster, Diagnostics *warnings)
{
    g_autoptr(Census) census = census_new(cluster);
    json_auto_t *uneven = json_object();
    EACH (Wanted, service, desired->objects[KIND_SERVICE]) {
        const json_t *live = snapshot_find(cluster, KIND_SERVICE, wanted_name(service));
        service->moves = balance_count_moves(census, live, warnings);
        if (service->moves)
            json_object_set(uneven, wanted_name(service), service->spec);
    }
    desired_keep(desired, uneven);
}

/* A promotion that was cut short, or that failed, has already taken the label off. */
static bool awaits_promotion(Census *census, const char *name)
{
    const Snapshot *cluster = census_snapshot(census);
    const json_t *live = snapshot_find(cluster, KIND_SERVICE, name);
    if (spec_is_canary(json_at(live, "Spec")))
        return true;
    if (!spec_is_canary(json_at(live, "PreviousSpec")))
        return false;
    g_autoptr(Rollout) rollout = rollout_new(cluster, name, false);
    rollout_observe(rollout, census, 0);
    return rollout->moving || rollout->paused;
}

void desire_promoted(Desired *desired, const Snapshot *cluster)
{
    g_autoptr(Census) census = census_new(cluster);
    json_auto_t *waiting = json_object();
    EACH (const Wanted, service, desired->objects[KIND_SERVICE])
        if (awaits_promotion(census, wanted_name(service)))
            json_object_set(waiting, wanted_name(service), service->spec);
    desired_keep(desired, waiting);
}
