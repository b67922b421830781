/* Credentials for a stack's images, and facts about them. */
#include "swarm/stack/internal.h"

#include "image/credentials.h"
#include "image/reference.h"
#include "swarm/plan/skips.h"

const char *stack_registry_auth(Stack *stack, const char *reference)
{
    g_autoptr(Image) image = image_parse(reference, NULL);
    if (!image)
        return NULL;
    g_autofree char *scope = credentials_scope(stack->settings, image);
    if (!json_object_get(stack->registry_auth, scope)) {
        g_autofree char *auth = NULL;
        g_autoptr(GError) error = NULL;
        /* A public image can be looked up without them. */
        if (!credentials_find(stack->settings, scope, &auth, &error))
            diagnose_as(stack->warnings,
                        stack->options.plan.with_registry_auth ? SEVERITY_ERROR : SEVERITY_WARNING,
                        DIAGNOSIS(PROBLEM_NO_CREDENTIALS), NOWHERE, NULL,
                        "no credentials for %s: %s", scope, error->message);
        json_object_set_new(stack->registry_auth, scope, auth ? json_string(auth) : json_null());
    }
    return json_string_value(json_object_get(stack->registry_auth, scope));
}

void stack_ask_images(Stack *stack, const Desired *desired, Snapshot *snapshot, ResolveImage policy)
{
    json_auto_t *asked = json_object();
    json_auto_t *pins = policy == RESOLVE_CHANGED ? skips_images(snapshot, desired->stack) : NULL;
    EACH (const Wanted, service, desired->objects[KIND_SERVICE]) {
        const char *reference = json_text(service->spec, PATH_IMAGE);
        const char *pin = json_text(json_object_get(pins, wanted_name(service)), "");
        bool asks = policy == RESOLVE_ALWAYS ||
                    (policy == RESOLVE_CHANGED && !image_came_from(pin, reference));
        const json_t *facts = json_object_get(snapshot->images, reference);
        asks &= !json_at(facts, "Digest") && !json_at(facts, "Error");
        if (json_object_get(asked, reference) || !(asks || stack->options.plan.with_registry_auth))
            continue;
        const char *auth = stack_registry_auth(stack, reference);
        json_put(json_ensure_object(snapshot->images, reference), "Credentials",
                 json_boolean(auth));
        if (asks) {
            json_object_set(asked, reference, json_true());
            engine_ask_image(stack->engine, reference, auth, snapshot);
        }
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

void stack_ask_if_private(const Stack *stack, Snapshot *snapshot)
{
    if (stack->options.plan.with_registry_auth)
        return;
    json_auto_t *asked = json_object();
    EACH (const Wanted, service, stack->desired->objects[KIND_SERVICE]) {
        const char *reference = json_text(service->spec, PATH_IMAGE);
        const json_t *facts = json_object_get(snapshot->images, reference);
        if (json_flag(facts, "Credentials") && json_at(facts, "Digest") &&
            !json_at(facts, "Private") &&
            needs_new_login(snapshot_find(snapshot, KIND_SERVICE, wanted_name(service)),
                            service->spec))
            json_object_set(asked, reference, json_true());
    }
    JSON_EACH_MEMBER (reference, value, asked)
        engine_ask_if_private(stack->engine, reference, snapshot);
    engine_run(stack->engine);
}

void stack_look_up_images(Stack *stack, const json_t *references, Snapshot *snapshot)
{
    JSON_EACH (item, references) {
        const char *reference = json_text(item, ""), *auth = stack_registry_auth(stack, reference);
        json_put(json_ensure_object(snapshot->images, reference), "Credentials",
                 json_boolean(auth));
        engine_ask_image(stack->engine, reference, auth, snapshot);
    }
    engine_run(stack->engine);
    platforms_complete(stack->engine, stack->settings, stack->registry_auth, snapshot);
}
