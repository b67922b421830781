#include "swarm/plan/joint/internal.h"

#include "base/bytes.h"

/* As the engine would list it, as far as another stack's plan looks. */
static json_t *object_after(const Change *change)
{
    json_t *spec = json_copy(change->spec);
    if (change->kind == KIND_NETWORK)
        json_put(spec, "Scope", json_string("swarm"));
    if (change->kind == KIND_CONFIG && change->wanted->data) {
        g_autofree char *data = bytes_to_base64(change->wanted->data);
        json_put(spec, "Data", json_string(data));
    }
    json_t *object =
        change->action == ACTION_UPDATE ? json_copy((json_t *)change->live) : json_object();
    if (!json_same(json_at(object, "Spec." PATH_PORTS), json_at(spec, PATH_PORTS)))
        json_put(object, "Endpoint", NULL);
    json_put(object, "PreviousSpec", json_incref(json_at(object, "Spec")));
    json_put(object, "Spec", spec);
    return object;
}

Snapshot *joint_outcome(const Snapshot *cluster, const Plan *plan)
{
    Snapshot *outcome = snapshot_view(cluster);
    for (Kind kind = 0; kind < KINDS; kind++)
        json_replace(&outcome->objects[kind], json_copy(cluster->objects[kind]));
    EACH (const Change, change, plan->changes) {
        json_t *objects = outcome->objects[change->kind];
        if (change->action == ACTION_REMOVE)
            json_object_del(objects, change->name);
        else if (change->spec)
            json_object_set_new(objects, json_text(change->spec, "Name"), object_after(change));
    }
    return outcome;
}
