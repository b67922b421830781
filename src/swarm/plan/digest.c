/* Tells whether two plans do the same. A saved plan stores these digests, as its "outline". */
#include "swarm/plan/plan.h"

#include "base/each.h"

static json_t *digest_of(const json_t *value, GBytes *data)
{
    g_autofree char *text = json_format(value, JSON_COMPACT | JSON_SORT_KEYS);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, -1);
    if (data)
        g_checksum_update(checksum, g_bytes_get_data(data, NULL), (gssize)g_bytes_get_size(data));
    return json_string(g_checksum_get_string(checksum));
}

json_t *plan_digests(const Plan *plan)
{
    json_t *digests = json_object();
    EACH (const Change, change, plan->changes) {
        /* Not the Version, which a rollout changes. A secret's fingerprint is in its spec. */
        json_auto_t *live =
            json_pack("[sO?]", object_id(change->live), json_at(change->live, "Spec"));
        GBytes *data = change->kind == KIND_CONFIG && change->wanted ? change->wanted->data : NULL;
        const json_t *spec = change->action == ACTION_SKIP
                                 ? json_at(json_object_get(plan->skipped, change->name), "Spec")
                                 : change->spec;
        g_autofree char *key = g_strjoin(" ", kind_name(change->kind), change->name, NULL);
        json_array_append_new(json_ensure_array(digests, key),
                              json_pack("{sssoso}", "action", action_name(change->action), "from",
                                        digest_of(live, NULL), "to", digest_of(spec, data)));
    }
    return digests;
}

char *plan_digests_difference(const json_t *before, const json_t *after)
{
    JSON_EACH_MEMBER (key, now, after) {
        const json_t *then = json_object_get(before, key);
        if (!then)
            return g_strdup_printf("the %s would now change too", key);
        if (!json_same(json_at(json_array_get(then, 0), "from"),
                       json_at(json_array_get(now, 0), "from")))
            return g_strdup_printf("the %s has changed in the swarm", key);
        if (!json_same(then, now))
            return g_strdup_printf("the files now say something else about the %s", key);
    }
    JSON_EACH_MEMBER (key, then, before)
        if (!json_object_get(after, key))
            return g_strdup_printf("the %s no longer needs its change", key);
    return NULL;
}
