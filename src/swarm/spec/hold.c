#include "swarm/spec/hold.h"

json_t *hold_in(const json_t *config, int64_t now)
{
    const char *text = object_label(config, LABEL_HOLD);
    if (!*text)
        return NULL;
    /* One that cannot be read still says that someone wanted the stack left alone. */
    json_auto_t *hold = json_loads(text, 0, NULL) ?: json_object();
    return json_int(hold, "until") && json_int(hold, "until") <= now ? NULL : json_incref(hold);
}

json_t *hold_of(const Snapshot *cluster, const char *stack)
{
    g_autofree char *name = bookkeeping_name(stack, HOLD_SUFFIX);
    return hold_in(snapshot_find(cluster, KIND_CONFIG, name), cluster->time);
}
