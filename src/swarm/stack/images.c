/* Which of a stack's images are looked up. */
#include "swarm/stack/internal.h"

#include "image/reference.h"
#include "swarm/plan/skips.h"
#include "swarm/spec/built_image.h"

/* As keys, the references that `policy` asks about. */
static json_t *references_to_ask(const StackGroup *group, const Desired *desired,
                                 ResolveImage policy)
{
    json_t *references = json_object();
    json_auto_t *pins =
        policy == RESOLVE_CHANGED ? skips_images(group->cluster, desired->stack) : NULL;
    EACH (const Wanted, service, desired->objects[KIND_SERVICE]) {
        const char *reference = json_text(service->spec, PATH_IMAGE);
        const char *pin = json_text(json_object_get(pins, wanted_name(service)), "");
        bool asks = policy == RESOLVE_ALWAYS ||
                    (policy == RESOLVE_CHANGED && !image_came_from(pin, reference));
        if (asks && !service->recipe && !json_has_text(service->unread, "image") &&
            !built_image_is_local(reference))
            json_object_set(references, reference, json_true());
    }
    return references;
}

void stack_ask_images(StackGroup *group, Stack *stack, const Desired *desired, ResolveImage policy)
{
    json_auto_t *references = references_to_ask(group, desired, policy);
    JSON_EACH_MEMBER (reference, value, references) {
        const json_t *facts = json_object_get(stack->images, reference);
        if (!json_at(facts, "Digest") && !json_at(facts, "Error"))
            json_object_set(stack->images, reference, image_finder_ask(group->images, reference));
    }
    EACH (const Wanted, service, desired->objects[KIND_SERVICE]) {
        const char *reference = json_text(service->spec, PATH_IMAGE);
        if (!*reference || !(group->options.plan.with_registry_auth || service->recipe))
            continue;
        json_put(json_ensure_object(stack->images, reference), "Credentials",
                 json_boolean(image_finder_auth(group->images, reference)));
    }
}

void stack_take_images(const StackGroup *group, Stack *stack)
{
    json_auto_t *references =
        references_to_ask(group, stack->desired, group->options.resolve_image);
    JSON_EACH_MEMBER (reference, value, references) {
        g_autofree char *normal = image_normalize(reference);
        json_object_set_new(
            stack->images, reference,
            json_incref(json_object_get(group->cluster->images, normal))
                ?: json_pack("{sssb}", "Error", "it is not in the snapshot", "NotAsked", true));
    }
}

/* Whether credentials that `live` may have stored are lost, or are perhaps not for this image. */
static bool needs_new_login(const json_t *live, const json_t *spec)
{
    g_autoptr(Image) before = image_parse(json_text(live, "Spec." PATH_IMAGE), NULL);
    g_autoptr(Image) after = image_parse(json_text(spec, PATH_IMAGE), NULL);
    return !before || !after || !g_str_equal(before->registry, after->registry) ||
           !g_str_equal(before->path, after->path) ||
           service_mode(json_at(live, "Spec")) != service_mode(spec);
}

void group_check_privacy(const StackGroup *group)
{
    if (group->options.plan.with_registry_auth)
        return;
    json_auto_t *unknown = json_object();
    EACH (const Stack, stack, group->stacks)
        EACH (const Wanted, service, stack->desired->objects[KIND_SERVICE]) {
            const char *reference = json_text(service->spec, PATH_IMAGE);
            json_t *facts = json_object_get(stack->images, reference);
            if (json_flag(facts, "Credentials") && json_at(facts, "Digest") &&
                !json_at(facts, "Private") &&
                needs_new_login(snapshot_find(group->cluster, KIND_SERVICE, wanted_name(service)),
                                service->spec))
                json_object_set(unknown, reference, facts);
        }
    image_finder_check_privacy(group->images, unknown);
}
