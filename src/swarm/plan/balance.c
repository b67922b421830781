#include "swarm/plan/balance.h"

#include "base/text.h"
#include "swarm/plan/planner.h"
#include "swarm/plan/rollout/rollout.h"
#include "swarm/spec/canary_spec.h"

#include <inttypes.h>

/* A phrase, or NULL. */
static char *find_obstacle(Census *census, const json_t *service)
{
    const json_t *spec = json_at(service, "Spec");
    if (spec_is_canary(spec))
        return g_strdup("a canary is waiting");
    JSON_EACH (mount, json_at(spec, PATH_MOUNTS))
        if (mount_is_local_volume(mount))
            return g_strdup_printf("its local volume %s would not move with them",
                                   json_text(mount, "Source"));
    if (!json_is_blank(json_at(spec, "TaskTemplate.Placement.Preferences")))
        return g_strdup("Swarm would stop tasks with no regard to its placement preferences");

    g_autoptr(Rollout) rollout = rollout_new(census_snapshot(census), object_name(service), false);
    rollout_observe(rollout, census, 0);
    return rollout->state == ROLLOUT_SETTLED
               ? NULL
               : g_strdup_printf("it is not ready (%s)", rollout->summary);
}

int64_t balance_count_moves(Census *census, const json_t *service, Diagnostics *warnings)
{
    if (service_mode(json_at(service, "Spec")) != MODE_REPLICATED)
        return 0;
    int64_t moves = census_reserve_moves(census, service);
    g_autofree char *obstacle = moves ? find_obstacle(census, service) : NULL;
    if (obstacle)
        diagnose_as(warnings, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_SIDE_EFFECT), NOWHERE,
                    object_name(service), "its tasks are uneven, and stay so, as %s", obstacle);
    return obstacle ? 0 : moves;
}

void plan_moves(Change *change)
{
    int64_t moves = change->wanted->moves, replicas = service_task_count(change->spec, NULL);
    change->interim = json_deep_copy(change->spec);
    json_put(change->interim, PATH_REPLICAS, json_integer(replicas + moves));
    change->settles = true;
    change_note(change, "moves %" PRId64 " task%s by way of %" PRId64 " replicas", moves,
                plural(moves), replicas + moves);
}
