#include "swarm/spec/canary_spec.h"

#include "base/units.h"

#define CANARY_FORMAT 1
#define CANARY_DELAY (MINUTE * 60 * 24 * 3650)

/* NULL for none, and for one that this version cannot read. */
static json_t *read_label(const json_t *spec)
{
    const char *text = spec_label(spec, LABEL_CANARY);
    json_auto_t *label = *text ? json_parse(text, strlen(text)) : NULL;
    return json_int(label, "format") == CANARY_FORMAT ? json_incref(label) : NULL;
}

bool spec_is_canary(const json_t *spec)
{
    json_auto_t *label = read_label(spec);
    return label != NULL;
}

int64_t canary_kept(const json_t *spec)
{
    json_auto_t *label = read_label(spec);
    return MAX(json_int(label, "kept"), 0);
}

void canary_put(json_t *spec, int64_t count, int64_t kept)
{
    json_auto_t *label = json_pack("{sisIsO*}", "format", CANARY_FORMAT, "kept", (json_int_t)kept,
                                   "update_config", json_at(spec, "UpdateConfig"));
    g_autofree char *text = json_format(label, JSON_COMPACT | JSON_SORT_KEYS);
    spec_set_label(spec, LABEL_CANARY, text);
    if (!kept)
        return;
    json_put(spec, "UpdateConfig.Parallelism", json_integer(count));
    json_put(spec, "UpdateConfig.Delay", json_integer(CANARY_DELAY));
}

json_t *canary_removed(const json_t *spec)
{
    json_auto_t *label = read_label(spec);
    if (!label)
        return json_incref((json_t *)spec);
    json_t *ordinary = json_copy_containers(spec);
    json_object_del(json_at(ordinary, "Labels"), LABEL_CANARY);
    json_put(ordinary, "UpdateConfig", json_incref(json_at(label, "update_config")));
    return ordinary;
}

json_t *canary_removed_from(const json_t *service)
{
    if (!spec_is_canary(json_at(service, "Spec")))
        return json_incref((json_t *)service);
    json_t *ordinary = json_copy((json_t *)service);
    json_put(ordinary, "Spec", canary_removed(json_at(service, "Spec")));
    return ordinary;
}
