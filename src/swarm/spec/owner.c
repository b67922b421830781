#include "swarm/spec/owner.h"

json_t *owner_config(const Snapshot *snapshot, const char *stack)
{
    g_autofree char *name = bookkeeping_name(stack, OWNER_SUFFIX);
    json_t *config = snapshot_find(snapshot, KIND_CONFIG, name);
    return object_in_stack(config, stack) && owner_in(config).project ? config : NULL;
}

Owner owner_in(const json_t *config)
{
    const char *project = object_label(config, LABEL_PROJECT);
    const char *environment = object_label(config, LABEL_ENVIRONMENT);
    return (Owner){*project ? project : NULL, *environment ? environment : NULL};
}

json_t *owner_spec(const char *stack, const Owner *owner)
{
    json_t *spec = bookkeeping_spec(stack, OWNER_SUFFIX);
    spec_set_label(spec, LABEL_PROJECT, owner->project);
    if (owner->environment)
        spec_set_label(spec, LABEL_ENVIRONMENT, owner->environment);
    return spec;
}

bool owner_equal(const Owner *a, const Owner *b)
{
    return g_strcmp0(a->project, b->project) == 0 && g_strcmp0(a->environment, b->environment) == 0;
}

char *owner_describe(const Owner *owner)
{
    return g_strconcat("the project ", owner->project, owner->environment ? ", environment " : NULL,
                       owner->environment, NULL);
}
