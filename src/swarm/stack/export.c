#include "swarm/stack/internal.h"

#include "swarm/convert/export.h"
#include "swarm/plan/skips.h"

json_t *stack_export(Stack *stack, GError **error)
{
    const char *name = stack->desired->stack;
    g_autoptr(Snapshot) snapshot = stack_read(stack, error);
    if (!snapshot)
        return NULL;

    g_autoptr(History) history = history_new(snapshot, name, stack->warnings);
    json_auto_t *skips = skips_in_force(history);
    JSON_EACH_MEMBER (job, skip, skips)
        json_object_set(snapshot_find(snapshot, KIND_SERVICE, job), "Spec", json_at(skip, "Spec"));

    /* Only a service that is kept to certain CPUs can need `platform`. */
    g_autoptr(Desired) services = restore_as_is(snapshot, name, true);
    EACH (const Wanted, service, services->objects[KIND_SERVICE]) {
        const char *image = json_text(service->spec, PATH_IMAGE);
        if (json_at(service->spec, PATH_PLATFORMS) && !json_object_get(snapshot->images, image))
            engine_ask_image(stack->engine, image, stack_registry_auth(stack, image), snapshot);
    }
    engine_run(stack->engine);

    const json_t *record = history_record(history, each_item(history->revisions, 0));
    return compose_from_live(snapshot, name, json_at(record, "wanted.networks"), stack->warnings);
}
