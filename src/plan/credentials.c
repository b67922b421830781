/* The registry credentials that the engine stores with a service, and never shows. */
#include "plan/planner.h"

void plan_check_credentials(Planner *planner, const Change *change)
{
    const json_t *facts =
        json_object_get(planner->snapshot->images, json_text(change->wanted->spec, PATH_IMAGE));
    if (change->action == ACTION_REPLACE && json_flag(facts, "Credentials") &&
        !planner->plan->options.with_registry_auth)
        planner_problem(planner, SEVERITY_WARNING, change->wanted, PATH_IMAGE,
                        "a replaced service loses its stored registry credentials; if the image is "
                        "private, use --with-registry-auth");
}
