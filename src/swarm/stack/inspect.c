#include "swarm/stack/inspect.h"

#include "base/each.h"
#include "image/reference.h"
#include "swarm/apply/read_cluster.h"
#include "swarm/convert/export.h"
#include "swarm/plan/history/restore.h"
#include "swarm/plan/skips.h"
#include "swarm/spec/built_image.h"
#include "swarm/spec/service.h"
#include "swarm/stack/runs.h"

bool stack_fail_unknown(const char *stack, GError **error)
{
    return fail(error, ERROR_NOT_FOUND, "the swarm has no stack named %s; see berth status", stack);
}

bool stack_check_exists(const Snapshot *snapshot, const char *stack, GError **error)
{
    for (Kind kind = 0; kind < KINDS; kind++)
        JSON_EACH_MEMBER (name, object, snapshot->objects[kind])
            if (object_in_stack(object, stack))
                return true;
    return stack_fail_unknown(stack, error);
}

static bool is_in_stack(const json_t *config, const void *stack)
{
    return object_in_stack(config, stack);
}

Snapshot *stack_read(Engine *engine, const char *stack, GError **error)
{
    g_autoptr(Snapshot) snapshot = snapshot_new(engine_api(engine));
    const Reading reading = {READ_ALL, stack, .data = (char *)stack, .needs_content = is_in_stack};
    return engine_read(engine, &reading, snapshot, error) &&
                   stack_check_exists(snapshot, stack, error)
               ? g_steal_pointer(&snapshot)
               : NULL;
}

/* `stacks` has their names as keys. NULL is all. */
static bool is_record_of(const json_t *config, const void *stacks)
{
    return *object_label(config, LABEL_REVISION) &&
           (!stacks || json_object_get(stacks, object_label(config, LABEL_STACK)));
}

Snapshot *stacks_read(Engine *engine, const StackChoice *choice, int64_t delay, GError **error)
{
    json_auto_t *chosen = choice->others ? NULL : json_object();
    JSON_EACH (name, choice->names)
        json_object_set(chosen, json_string_value(name), json_true());
    const char *alone =
        json_object_size(chosen) == 1 ? json_text(json_array_get(choice->names, 0), "") : NULL;
    const Reading reading = {READ_ALL & ~READ_ATTACHMENTS, alone, .delay = delay, .data = chosen,
                             .needs_content = is_record_of};
    g_autoptr(Snapshot) snapshot = snapshot_new(engine_api(engine));
    return engine_read(engine, &reading, snapshot, error) &&
                   (!alone || runs_read(engine, alone, snapshot, error))
               ? g_steal_pointer(&snapshot)
               : NULL;
}

json_t *stack_export(Engine *engine, ImageFinder *finder, const char *stack, Diagnostics *warnings,
                     GError **error)
{
    g_autoptr(Snapshot) snapshot = stack_read(engine, stack, error);
    if (!snapshot)
        return NULL;

    g_autoptr(History) history = history_new(snapshot, stack, warnings);
    json_auto_t *skips = skips_in_force(history);
    JSON_EACH_MEMBER (job, skip, skips)
        json_object_set(snapshot_find(snapshot, KIND_SERVICE, job), "Spec", json_at(skip, "Spec"));

    /* Only a service that is kept to certain CPUs can need `platform`. */
    g_autoptr(Desired) services = restore_as_is(snapshot, stack, true);
    EACH (const Wanted, service, services->objects[KIND_SERVICE]) {
        const char *image = json_text(service->spec, PATH_IMAGE);
        if (json_at(service->spec, PATH_PLATFORMS) && !built_image_is_local(image))
            json_object_set(snapshot->images, image, image_finder_ask(finder, image));
    }
    image_finder_finish(finder, snapshot);

    const json_t *record = history_record(history, each_item(history->revisions, 0));
    return compose_from_live(snapshot, stack, json_at(record, "wanted.networks"), warnings);
}

static void add_normal(json_t *references, const char *reference)
{
    g_autofree char *normal = image_normalize(reference);
    json_array_append_new(references, json_string(normal));
}

Snapshot *cluster_take_snapshot(Engine *engine, ImageFinder *finder, char *const *images,
                                Diagnostics *warnings, GError **error)
{
    json_auto_t *references = json_array();
    for (; images && *images; images++) {
        g_autoptr(Image) image = image_parse(*images, error);
        if (!image)
            return NULL;
        add_normal(references, *images);
    }
    g_autoptr(Snapshot) snapshot = snapshot_new(engine_api(engine));
    if (!engine_read(engine, &(Reading){.parts = READ_ALL}, snapshot, error))
        return NULL;

    /* A stack's service tells how its file spells the image, and that is what a plan asks about. */
    JSON_EACH_MEMBER (name, service, snapshot->objects[KIND_SERVICE])
        if (*object_label(service, LABEL_IMAGE) &&
            !built_image_is_local(object_label(service, LABEL_IMAGE)))
            add_normal(references, object_label(service, LABEL_IMAGE));
    json_auto_t *distinct = json_sorted_set(references);
    JSON_EACH (item, distinct)
        json_object_set(snapshot->images, json_text(item, ""),
                        image_finder_ask(finder, json_text(item, "")));
    image_finder_finish(finder, snapshot);

    JSON_EACH_MEMBER (reference, facts, snapshot->images) {
        const char *cause = json_text_or(facts, "Error", json_text(facts, "PlatformsError"));
        if (*cause)
            diagnose_as(warnings, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_IMAGE_UNCHECKED), NOWHERE,
                        NULL, "cannot look up %s: %s", reference, cause);
    }
    return engine_check_cancel(engine, error) ? g_steal_pointer(&snapshot) : NULL;
}
