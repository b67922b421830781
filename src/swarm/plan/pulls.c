#include "swarm/plan/pulls.h"

#include "swarm/plan/planner.h"
#include "swarm/plan/rollout/node_rejections.h"
#include "swarm/spec/built_image.h"
#include "swarm/spec/constraint.h"
#include "swarm/spec/platform_list.h"

json_t *pulls_nodes(const Plan *plan, const Change *change)
{
    json_t *nodes = json_array();
    /* An image with no registry is copied to the nodes in any case. */
    if (!change->spec || !(change->tasks.start || change->tasks.restart) ||
        built_image_is_local(json_text(change->spec, PATH_IMAGE)))
        return nodes;
    JSON_EACH (node, plan->snapshot->nodes)
        if (node_takes_tasks(node) &&
            constraints_admit(json_at(change->spec, PATH_CONSTRAINTS), node) &&
            platforms_admit_node(json_at(change->spec, PATH_PLATFORMS), node))
            json_array_append(nodes, node);
    return nodes;
}

void pulls_describe(const Plan *plan, Change *change)
{
    json_auto_t *nodes = pulls_nodes(plan, change);
    json_auto_t *names = json_array();
    JSON_EACH (node, nodes)
        json_array_append_new(names, json_string(node_title(node)));
    g_autofree char *listed = names_list(names);
    if (*listed)
        change_note(change, "pulled first on %s", listed);
}
