#include "swarm/stack/rehearse.h"

#include "base/each.h"
#include "image/reference.h"
#include "swarm/apply/read_cluster.h"
#include "swarm/plan/rehearsal/rehearsal.h"
#include "swarm/plan/skips.h"
#include "swarm/spec/service.h"

bool stack_rehearse(Engine *engine, Plan *plan, GError **error)
{
    g_autoptr(Snapshot) others = snapshot_new(engine_api(engine));
    if (plan_needs_all_tasks(plan) &&
        !engine_read(engine, &(Reading){.parts = READ_TASKS}, others, error))
        return false;
    plan_rehearse(plan, others->tasks);
    desired_conceal_all(plan->desired, plan->problems);
    return true;
}

static void add_normal(json_t *references, const char *reference)
{
    g_autofree char *normal = image_normalize(reference);
    json_array_append_new(references, json_string(normal));
}

Snapshot *stack_take_snapshot(Stack *stack, Engine *engine, char *const *images,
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
        if (*object_label(service, LABEL_IMAGE))
            add_normal(references, object_label(service, LABEL_IMAGE));
    json_auto_t *distinct = json_sorted_set(references);
    stack_look_up_images(stack, distinct, snapshot);

    JSON_EACH_MEMBER (reference, facts, snapshot->images) {
        const char *cause = json_text_or(facts, "Error", json_text(facts, "PlatformsError"));
        if (*cause)
            diagnose_as(warnings, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_IMAGE_UNCHECKED), NOWHERE,
                        NULL, "cannot look up %s: %s", reference, cause);
    }
    return engine_check_cancel(engine, error) ? g_steal_pointer(&snapshot) : NULL;
}

/* Leaves the facts that a plan against the engine would have asked for, as it would have them. */
static void choose_images(const Desired *desired, Snapshot *snapshot, ResolveImage policy)
{
    json_auto_t *known = g_steal_pointer(&snapshot->images);
    snapshot->images = json_object();
    json_auto_t *pins = policy == RESOLVE_CHANGED ? skips_images(snapshot, desired->stack) : NULL;
    EACH (const Wanted, service, desired->objects[KIND_SERVICE]) {
        const char *reference = json_text(service->spec, PATH_IMAGE);
        const char *pin = json_text(json_object_get(pins, wanted_name(service)), "");
        if (policy == RESOLVE_NEVER ||
            (policy == RESOLVE_CHANGED && image_came_from(pin, reference)))
            continue;
        g_autofree char *normal = image_normalize(reference);
        json_object_set_new(
            snapshot->images, reference,
            json_incref(json_object_get(known, normal))
                ?: json_pack("{sssb}", "Error", "it is not in the snapshot", "NotAsked", true));
    }
}

/* The tasks of services that the stack does not own are moved out, and returned. */
static json_t *split_tasks(Snapshot *snapshot, const char *stack)
{
    json_t *all = g_steal_pointer(&snapshot->tasks);
    snapshot->tasks = json_object();
    JSON_EACH_MEMBER (name, service, snapshot->objects[KIND_SERVICE])
        if (object_in_stack(service, stack))
            json_object_set(snapshot->tasks, object_id(service),
                            json_object_get(all, object_id(service)));
    return all;
}

static void warn_of_secrets(const Plan *plan)
{
    json_auto_t *versions = snapshot_versions(plan->snapshot, KIND_SECRET, plan->desired->stack);
    EACH (const Wanted, secret, plan->desired->objects[KIND_SECRET])
        if (secret->data && (json_object_get(versions, wanted_name(secret)) ||
                             snapshot_find(plan->snapshot, KIND_SECRET, wanted_name(secret))))
            diagnose_as(
                plan->problems, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_SIDE_EFFECT), secret->position,
                wanted_name(secret),
                "a snapshot tells nothing of what a secret holds, so it is taken as unchanged");
}

Plan *stack_plan_offline(const Desired *desired, Snapshot *snapshot, const StackOptions *options)
{
    choose_images(desired, snapshot, options->resolve_image);
    JSON_EACH_MEMBER (name, secret, snapshot->objects[KIND_SECRET])
        json_object_set(snapshot->secret_matches, object_id(secret), json_true());
    json_auto_t *all_tasks = split_tasks(snapshot, desired->stack);

    Plan *plan = plan_new(desired, snapshot, &options->plan);
    warn_of_secrets(plan);
    plan_rehearse(plan, all_tasks);
    desired_conceal_all(desired, plan->problems);
    return plan;
}
